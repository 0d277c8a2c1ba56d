"""What each rule of a finding means, and its remedy."""
