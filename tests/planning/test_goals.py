import re

import pytest

from infx_actions.planning.goals import Goal, GoalError, parse_goals


class Measured(dict):
    def latency(self, statistic, metric):
        return self.get(f"{statistic}_{metric}")


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("p99_ttft<=2", "p99_ttft<=2"),
        (" P99_TTFT ≤ 2.0 s", "p99_ttft<=2"),
        ("p50_tpot<50ms", "median_tpot<0.05"),
        ("p99.9_itl<=.00001", "p99.9_itl<=1e-05"),
        ("median_intvty >= 30", "median_intvty>=30"),
    ],
)
def test_a_goal_is_read_as_people_type_it(typed, plain):
    assert str(Goal.parse(typed)) == plain
    assert parse_goals([typed, plain]) == (Goal.parse(plain),)


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("p99_tttf<=2", "Did you mean `p99_ttft<=2`?"),
        ("ttft_p90<=2", "Did you mean `p90_ttft<=2`?"),
        ("ttft<=500ms", "Did you mean `p99_ttft<=500ms`?"),
        ("avg_interactivity>=9", "Did you mean `mean_intvty>=9`?"),
        ("p99_ttft>=2", "Did you mean `p99_ttft<=2`?"),
        ("p99_intvty<=20", "Did you mean `p99_intvty>=20`?"),
        ("p99_intvty>=20s", "leave out `s`"),
        ("speed<=2", "one of ttft, tpot"),
        ("p99_ttft", "put it in quotes"),
        ("p99_ttft<=0", "above 0"),
        ("p99_ttft<=1e999", "above 0"),
    ],
)
def test_what_is_no_goal_gets_a_remedy(typed, remedy):
    with pytest.raises(GoalError, match=re.escape(remedy)):
        Goal.parse(typed)


@pytest.mark.parametrize(
    ("goal", "value", "is_met", "miss", "load"),
    [
        ("p99_ttft<=2", 2, True, 0, 1),
        ("p99_ttft<2", 2, False, 0, 1),
        ("p99_ttft<=2", 3, False, 0.5, 1.5),
        ("p99_ttft<=2", None, False, None, None),
        ("p99_intvty>=40", 80, True, 0, 0.5),
        ("p99_intvty>=40", 10, False, 0.75, 4),
    ],
)
def test_a_goal_says_by_how_much_it_is_missed(goal, value, is_met, miss, load):
    goal = Goal.parse(goal)
    measured = Measured({goal.figure: value})
    assert (goal.is_met(measured), goal.miss(measured), goal.load(measured)) == (is_met, miss, load)
