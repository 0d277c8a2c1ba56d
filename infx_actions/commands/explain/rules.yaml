# Every rule that a finding can have, by subject. `infx explain` prints these entries, and
# scripts/generate_docs.py makes docs/reference/findings.md of them.
#
# An entry has `level`, `means` and `remedy`. It may have `cannot-see`, for what the rule misses,
# and `see`, a page under docs/.

Reading files:
  missing-file:
    level: error
    means: A file that the command needs is not there.
    remedy: >-
      Add the file, or correct its path in the command or in `infx.yaml`. With `--head-ref`, the
      file must be committed.
  unreadable:
    level: error
    means: A file or folder is there, but cannot be read.
    remedy: The message gives the cause. Check the permissions, and where a link leads.
  limit:
    level: error
    means: The input is over a limit, such as 16 MiB for a YAML file or 100,000 rows for a sweep.
    remedy: Split the file or the change. A long list under `params` multiplies the rows.
    see: measure/configs.md#limits
  encoding:
    level: error
    means: >-
      A file is not UTF-8. The changelog also may not gain a byte order mark, Windows line ends or
      a Unicode line break.
    remedy: Save the file as UTF-8. For the changelog, run `infx changelog fix`.
  yaml-syntax:
    level: error
    means: A YAML file does not parse. Conflict markers left by a merge are a common cause.
    remedy: Correct the line that the message names. For the changelog, run `infx changelog fix`.
  json-syntax:
    level: error
    means: A JSON file does not parse. Often the program that wrote it was stopped halfway.
    remedy: Produce the file again. If a job wrote it, read that job's log first.
  duplicate-key:
    level: error
    means: >-
      One mapping has a key twice, so one value would be lost, or two files define the same config.
      A recipe may repeat a key with the same value.
    remedy: Remove or rename one of the two.
  schema:
    level: error
    means: >-
      A file parses, but a field is missing, unknown or has a wrong value. This includes a config
      that cannot fit its hardware.
    remedy: Correct the field that the message names. An editor with the schemas shows these as you type.
    see: measure/configs.md
  event:
    level: error
    means: The file with GitHub's event lacks something that this kind of event always has.
    remedy: Give the file as GitHub wrote it, with the name of its event.

The changelog:
  not-at-end:
    level: error
    means: A new entry stands before an old one. New entries go at the end of the file.
    remedy: Run `infx changelog fix`, which moves it.
  history-changed:
    level: error
    means: >-
      An entry that the base branch already has was edited, removed or moved. Editing an old entry
      starts no job. Correcting only its link is allowed.
    remedy: >-
      Restore the entry and append a new one. To revert a merged change, give `changelog check`
      the flag `--allow-revert`.
  history-reformatted:
    level: warning
    means: The old entries mean the same as before, but their text changed. A formatter may have done it.
    remedy: Run `infx changelog fix`, and keep the formatter away from the changelog.
  final-newline:
    level: error
    means: >-
      The changelog does not end with a newline, so the next entry would join its last line. In
      InferenceX's recipe formats, a last line of only spaces is refused too.
    remedy: Run `infx changelog fix`.
  pr-link:
    level: error or warning
    means: >-
      A new entry's `pr-link` is not this pull request. The placeholder `XXX` is only a warning.
      So is a malformed link when the pull request's number is not known.
    remedy: Run `infx changelog fix --pr-number N`.
  cut-description:
    level: warning
    means: YAML takes a `#` after a space for a comment, so the rest of this description is lost.
    remedy: Put the description in quotes.
  unrepairable:
    level: error
    means: "`infx changelog fix` cannot be sure what was meant, so it changed nothing."
    remedy: >-
      Correct the line by hand and run it again. Or copy your entries aside, restore the base
      branch's changelog, and append them.
    see: github/changes.md#repair

What a change will run:
  unknown-config:
    level: error or warning
    means: A config key or pattern matches no config.
    remedy: Correct it. `infx matrix` lists the configs.
  no-entries:
    level: notice
    means: The change selects no config, so no job runs.
    remedy: If results can change, name the files in a config's `inputs`, or run `infx changelog add`.
  unmatched-input:
    level: warning
    means: >-
      A pattern of a config's `inputs` fits no file in git. It is an error if the change edits the
      config and none of its patterns fits.
    remedy: Write paths from the project's folder, such as `src/`.
  foreign-entry:
    level: notice
    means: >-
      A new entry links to a pull request of another repository, so it is not planned. This is
      usual when a fork merges its upstream.
    remedy: To measure those configs here, add an entry of your own.
  empty-plan:
    level: error
    means: The new entries name configs, but select none of their jobs.
    remedy: Correct the entries' `scenario-type` or eval options.
  no-jobs:
    level: warning
    means: >-
      One named config yields no job, though others do. For a video config named without its
      scenario, this is an error.
    remedy: Correct `scenario-type` or the filters, or stop naming the config.
  config-not-listed:
    level: warning
    means: The change alters a config's points, but no new entry selects them, so they are not measured.
    remedy: Run `infx changelog add`.
  append-only:
    level: error
    means: >-
      An entry with `append-only: true` may only add points to curves that exist. This change does
      more, such as changing an image, or combines the option with one that it excludes.
    remedy: Undo the other edit. Or remove `append-only`, so that all the points are measured again.
    see: measure/matrix.md#append-only
  no-benchmark:
    level: warning
    means: A config has new points, but its entry's `evals-only` or `all-evals` runs no benchmark.
    remedy: Remove the option, or add an entry without it.
  evals-only-mixed:
    level: error or warning
    means: >-
      One new entry is `evals-only` and another runs benchmarks. InferenceX's dashboard would skip
      those benchmarks. It fails the check of the change; `infx plan` only warns.
    remedy: Put the two entries in separate pull requests.
  no-eval:
    level: warning
    means: A selected config gets no eval, so nothing checks its answers. The message says why.
    remedy: >-
      Give the config an entry of its own, or a point that qualifies. `infx matrix explain KEY`
      shows how its evals are chosen.
  topology-no-eval:
    level: warning or notice
    means: >-
      One single-node layout of a config gets no eval, because another layout was chosen. It is a
      warning if only their order in the file decided, and a notice if this one's concurrency is lower.
    remedy: To check this layout's answers too, add the label `all-evals`.
  hidden-points:
    level: warning
    means: >-
      InferenceX's dashboard shows each curve from its newest run. This sweep would replace a curve
      that also holds another config's points, and those would disappear.
    remedy: Name that config in the entry too, or use `append-only`.
    see: inferencex/dashboard.md#published-points
  dropped-points:
    level: warning or notice
    means: The change removes points from a published curve. It is a warning if the curve gets shorter.
    remedy: Keep the points that are on the frontier.
    see: inferencex/dashboard.md#published-points
  policy:
    level: notice
    means: >-
      The change edits the rules that judge it. A change cannot loosen its own checks, so the base
      branch's rules still apply.
    remedy: Merge the new settings or reference files first, in a pull request of their own.
    see: github/changes.md#changing-the-settings

Configs, recipes and scripts:
  unknown-runner:
    level: warning or notice
    means: >-
      The runners file has no such label, so the jobs may wait for ever. It is a notice for a
      cluster's bare name that the base branch already uses.
    remedy: Correct the config's `runner`, or add the label to the runners file.
  runner-labels:
    level: error
    means: The `cluster:` or `partition:` labels of the runners file disagree with its `clusters`.
    remedy: List each runner under exactly one of them.
  duplicate-point:
    level: warning
    means: Two items yield the same point, so it would be measured twice.
    remedy: Keep one.
  precision-mismatch:
    level: warning
    means: A config's key names one precision and its `precision` another. Results carry the field's.
    remedy: Correct one of the two.
  recipe-missing:
    level: error
    means: A config names a recipe file, or a variant in one, that does not exist.
    remedy: Add it, or correct the name.
  recipe-mismatch:
    level: error or warning
    means: >-
      A recipe states another image, model, length, layout, GPU count or KV offload than its
      config. The recipe is what runs, but the config labels the results. It fails the check of
      a change that sweeps the config, and is a warning elsewhere.
    remedy: Make the two agree.
    see: inferencex/recipes.md#consistency
  recipe-context:
    level: warning
    means: >-
      The recipe's context length is too short for the requests. It must hold the input and the
      output, or the input alone for a prefill worker.
    remedy: Raise `max-model-len`, `context-length` or `max_seq_len` in the recipe.
  recipe-binding:
    level: error
    means: >-
      A planned point would wait for a GPU and then fail, because the launcher cannot bind it to its
      `srt-recipe`. It fits no variant or several, the recipe leaves out a parallel size that the
      config states, or the recipe sets a key that the launcher writes, such as `model.container`.
    remedy: Give the point exactly one variant with the config's sizes, and remove such keys.
    see: inferencex/recipes.md#consistency
  recipe-variant:
    level: warning
    means: >-
      A point fits no variant of its recipe, or several. Or a variant has no point, or the recipe's
      own list of concurrencies lacks one of the config's.
    remedy: Give each point exactly one variant, with the same concurrencies in both files.
    see: inferencex/recipes.md#consistency
  no-recipe-tree:
    level: warning
    means: Configs name recipes, but the repository has no recipe folder. Node counts are then estimates.
    remedy: Add the folder, or check that your checkout includes it.
  missing-script:
    level: error
    means: A job would run or source a script that is not there, such as its launcher.
    remedy: Add the script, or correct the config or the `dispatch` setting that names it.
  unfit-job:
    level: error
    means: >-
      The built-in launcher cannot run the job as it is labelled. For example, its engine has no such
      layout, or a param would change the layout.
    remedy: Correct the item or its params, or give the config `serve` or a launcher of your own.
    see: measure/launchers.md
  script-syntax:
    level: error
    means: Bash cannot parse a script that a planned job would run, so the job would fail on its GPU.
    remedy: Correct the line, and save the file with LF line ends. `bash -n FILE` checks it.
    see: github/cost.md#what-a-job-reads
  script-not-listed:
    level: warning
    means: The change edits a config's own script, but no new entry selects a job that runs it.
    remedy: If results can change, run `infx changelog add --config-keys KEY --description TEXT`.
    see: github/cost.md#what-a-job-reads
  launcher-variable:
    level: error or warning
    means: >-
      One of a row's `additional-settings` or `params` cannot become an environment variable. It is
      malformed or too long, or its name is taken. Two values for one name are a warning.
    remedy: >-
      Write `NAME=value`, with a name of its own. To replace one of the job's variables on purpose,
      list it under `dispatch.allowed-overrides`.
    see: measure/launchers.md#variables

InferenceX's submission rules:
  upstream-image:
    level: error or warning
    means: >-
      On established hardware, a `vllm` config must use a `vllm/*` image, and an `sglang` config an
      `lmsysorg/*` image. A framework around the engine, such as `dynamo-vllm`, gets only a warning.
    cannot-see: Which branch an image was built from, or an image that a script swaps in.
    remedy: Use the upstream image. Exempt a model that upstream cannot run yet, in `lint.exemptions`.
  engine-first:
    level: error or warning
    means: >-
      A new config uses a vendor's engine on established hardware, but no vLLM or SGLang config has
      that model and hardware. Their Dynamo and disaggregated variants count, and so does a config
      in the same change. One for another prefix in the same row of MODELS.md makes it a warning.
    cannot-see: Whether the upstream config ever ran, or which engine a model is assigned to.
    remedy: Submit the vLLM or SGLang config too, or exempt the key in `lint.exemptions`.
  deprecated:
    level: error or warning
    means: >-
      The change adds, edits or sweeps points of a model, scenario or precision that MODELS.md has
      retired. It is a warning where MODELS.md is unclear or has no row for the model.
    cannot-see: Conditions that are written as prose.
    remedy: Remove the points, or merge a change to MODELS.md first.
    see: inferencex/lint.md#deprecated
  architecture-override:
    level: warning or error
    means: >-
      A setting such as `--hf-overrides` or `index_topk_freq` can make the model do less work than
      the published one. It is an error if `lint.forbidden-by-model` lists it for this model.
    cannot-see: Whether work is really removed, or a checkpoint that was edited.
    remedy: Remove the setting, or name it in the sign-off and say why it removes no work.
  chat-template:
    level: error or warning
    means: >-
      Speculative decoding is measured on raw prompts, without the model's chat template. A recipe
      that leaves this to the client's default gets a warning.
    cannot-see: A client that another file calls, or which of a script's several calls has the flag.
    remedy: "Pass `--use-chat-template`, or write `use_chat_template: true` in the recipe."
  engine-patch:
    level: error or warning
    means: >-
      The change patches or reinstalls the engine, so the result would not be that of the image. It
      is a warning where the files only make that likely.
    cannot-see: >-
      Whether a line is reached, a path that is known only at launch, a setup script kept
      elsewhere, or a patched image.
    remedy: >-
      Remove the patch. Or add `docs/waiver/<pull request>.md`, which says what is patched and why,
      links to the upstream work, and gives the plan to remove it.
    see: inferencex/lint.md#engine-patch
  golden-al:
    level: error or warning
    means: >-
      A job simulates another acceptance length than the golden table's, or simulates one in an
      eval or outside the agentic scenario. It is a warning if there is no table, if an agentic
      script pins no length, or if an edit to a table leaves a pin behind.
    cannot-see: A value that is computed at launch, or which of a script's pins goes with which draft length.
    remedy: Pin the value that the message gives. Merge a new table before the pins that use it.
    see: inferencex/lint.md#golden-acceptance-lengths
  draft-precision:
    level: error or warning
    means: >-
      A setting may run the draft model at a lower precision than it ships with.
      `SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE` is an error, and other quantization settings are warnings.
    cannot-see: The precision that a draft ships with, or what an image does to it by default.
    remedy: Remove the setting. For a warning, you may instead name it in the sign-off with both precisions.
  stream-interval:
    level: error or warning
    means: >-
      An agentic point's `stream-interval` is above `lint.max-stream-interval`. Under `append-only`,
      the curve's old points count too. A script that also has lower values gets a warning.
    cannot-see: A value that is computed at launch, or an image's default.
    remedy: Lower the value.
  dynamo-metrics:
    level: error or warning
    means: A Dynamo TRT-LLM config turns off `enable_iter_perf_stats`, or does not publish its metrics.
    cannot-see: Which setting the installed Dynamo knows, or what a launcher does when none is set.
    remedy: >-
      Leave `enable_iter_perf_stats` on, and write `publish_metrics: true` under `engine`. An older
      Dynamo calls it `publish_events_and_metrics`.
  pinned-orchestration:
    level: error or warning
    means: >-
      A tool such as srt-slurm or Dynamo is taken from a moving branch, so the job cannot be
      repeated. A name that looks like neither a commit nor a version gets a warning.
    cannot-see: Whether a name is a tag, or a ref that is set outside the script.
    remedy: Check out a commit or a release.
  bilingual:
    level: off, unless the settings turn it on
    means: The pull request's title or description lacks one of the languages, by default English and Chinese.
    cannot-see: Whether one text is a translation of the other.
    remedy: Add the text. Then push or set a label, since an edit alone starts no run.

Setting up a repository:
  placeholder:
    level: error or warning
    means: >-
      Something that `infx init` wrote for you to replace is still in use. The example's launcher
      and unpublished actions are errors. An example's model, image or runner is a warning.
    remedy: Write your own value. For the actions, run `infx init --actions-repo OWNER/REPO@REF`.
  no-workflow:
    level: warning
    means: >-
      The repository has no sweep workflow, so only `infx run` can sweep, or it still has workflows
      that these replace, or an earlier release's copies of them.
    remedy: Run `infx init`, or for the copies `infx init --upgrade`.
  workflows-unreachable:
    level: error or warning
    means: GitHub may not let this repository call the copy of infx_actions that its workflows name.
    remedy: >-
      Push that ref to a copy with the same owner. If the copy is private, allow your other
      repositories under its Settings > Actions > General > Access.
    see: github/setup.md#1-copy-this-project-to-your-organisation
  merge-queue:
    level: error
    means: The merge queue would wait for a status that its commit never gets.
    remedy: Keep `merge_group` in `run-sweep.yml`, and do not require the sign-off's status.
    see: github/setup.md#merge-queues-and-enterprise-server
  enterprise-server:
    level: error or warning
    means: The repository is, or may be, on GitHub Enterprise Server, which cannot run the workflows.
    remedy: Use `infx run` there, or keep the repository on github.com.
    see: github/setup.md#merge-queues-and-enterprise-server
  secret-not-passed:
    level: warning
    means: The settings give jobs a secret that a workflow does not pass on.
    remedy: Run `infx dispatch secrets`, and commit the change.
  missing-label:
    level: error or warning
    means: The repository lacks sweep labels. It is an error if it has none that starts a sweep.
    remedy: Run `infx doctor --create-labels`.
  no-runner:
    level: warning
    means: No runner of the repository has a config's label, or all that have it are offline.
    cannot-see: Runners that belong to the organisation.
    remedy: Start the runner, or add one with that label under Settings > Actions > Runners.
  issues-off:
    level: warning
    means: The repository has Issues turned off, so the nightly run cannot open one for a loss.
    remedy: Turn them on under Settings > General > Features.
    see: github/nightly.md#the-nightly-run
  status-not-required:
    level: warning
    means: A pull request can be merged whatever the sweep or the sign-off says.
    remedy: Require the status for the main branch, under Settings > Rules.
  not-checked:
    level: notice
    means: "`infx doctor` could not look at the labels, runners, branch rules or access on GitHub."
    remedy: >-
      Set `GITHUB_TOKEN`; to see runners it must be an admin's. The repository is the remote
      `origin`, or `GITHUB_REPOSITORY`.
  concurrency-labels:
    level: warning
    means: >-
      `run-sweep.yml` lists other sweep labels than the settings. A label may then cancel a sweep by
      mistake, or start a second one.
    remedy: Paste the message's list into the workflow's `concurrency` group.

Running a sweep:
  head-commit:
    level: warning
    means: The clone lacks the head commit, so its message was not searched for `[skip-sweep]`.
    remedy: Fetch the commit, or set `GITHUB_TOKEN`.
  carry-over:
    level: warning
    means: The pull request's earlier runs could not be read, so nothing is carried and every job runs.
    remedy: "Give the job `setup` the permissions `actions: read` and `pull-requests: read`."
  carried:
    level: notice
    means: The job had passed with the same inputs in an earlier run, whose result stands in this one.
    remedy: To measure it again, add the label `fresh-sweep`.
  long-queue:
    level: warning
    means: Some jobs would wait over 24 hours for a runner, and GitHub would then cancel them.
    remedy: Sweep fewer configs at once, add runners, or choose "Re-run failed jobs" afterwards.
  several-runners:
    level: warning
    means: >-
      `infx run` was given jobs for several kinds of runner. All run on this machine, so some results
      may name hardware that they did not use.
    remedy: Choose one kind with `--runner-type`.
  job-retried:
    level: warning
    means: A job's first try measured nothing, for a reason that another may mend, so it runs once more.
    remedy: See the job with `retry` in its name. If one runner often causes this, repair it.
    see: github/retries.md#a-second-try
  gpu-in-use:
    level: error
    means: Another process was using a GPU that the job could take, so the job did not start.
    remedy: End that process, or give each runner of the machine its own GPUs in `CUDA_VISIBLE_DEVICES`.
    cannot-see: A process that comes to the same GPU once the job has started, or one on a MIG instance.
    see: measure/machine.md#the-check-before-a-job
  other-gpus:
    level: error
    means: The machine has fewer GPUs than the job or its label needs, or another model than the label names.
    remedy: Correct the config's `runner`, the runner's labels or `gpus-per-node`.
    see: measure/machine.md#the-check-before-a-job
  gpus-taken:
    level: error
    means: The server takes more or fewer GPUs than the layout has, so figures per GPU would be wrong.
    remedy: Make the server's flags agree with the item's `tp` and `pp`.
    see: measure/machine.md#the-gpus-that-a-server-takes
  no-partner:
    level: warning
    means: >-
      A point cannot take turns with the base, which lacks it, cannot be checked out, or calls the
      same running server.
    remedy: A new layout needs none. For a running server, give the config a `serve` command, or each version its own `url`.
  failed-again:
    level: error or warning
    means: A job failed in a repeat or a turn, for the change or for its base. It is measured no more.
    remedy: Read its log, under `logs/again/` or in the artifact `logs_again_<job>`.
  not-measured-again:
    level: warning
    means: A suspected point was not measured again, since that would pass the share of the sweep's cost, or the budget.
    remedy: Raise `cost.measure-again-share`, or have a maintainer lift the budget or accept the regression.
  cleanup:
    level: error
    means: The clean-up after a job failed, so a server or container may still hold the GPUs.
    remedy: Stop what is left on that runner, and correct the command in `dispatch.cleanup`.
  undeletable-files:
    level: error
    means: >-
      A job left files that the runner's user cannot delete, often from a container that ran as
      root. The next checkout on that runner will fail.
    remedy: Remove them as their owner. Make the launcher write elsewhere, or clean up when it is cancelled.
  reuse:
    level: error, warning or notice
    means: >-
      This is the answer to `/reuse-sweep-run`. An error means that no run can be reused. A warning
      means that the run lacks some points, or that a new sweep starts.
    remedy: >-
      Sweep again, or accept a run with its gaps by commenting `/reuse-sweep-run RUN`. Delete the
      comment to withdraw the request.
    see: github/cost.md#reusing-a-sweep
  comment:
    level: warning
    means: GitHub did not take a reply to a command on the pull request.
    remedy: "Read the outcome in the job's log, and check that the job has `pull-requests: write`."
  results-not-read:
    level: warning
    means: The run's results could not be fetched, so the pull request's comment has only links.
    remedy: "Check that the commenting job has `actions: read`, and run it again."
  read-only-token:
    level: notice
    means: The job's token cannot comment, which is usual for a fork's pull request.
    remedy: "Read the text in the step's summary, or give the job `pull-requests: write`."

Benchmark results:
  missing-result:
    level: error
    means: A planned point or eval has no result.
    remedy: Read its job's log, and run the job again.
  failed-result:
    level: error or warning
    means: >-
      A result is no measurement. For example, too many of its requests failed, its throughput is
      zero, its answers were short, or its labels contradict the plan. The message says which.
    remedy: Follow the message, read the launcher's output and the server's log, and run the job again.
    see: measure/clients.md#what-counts-as-a-measurement
  workload-file:
    level: error
    means: A line of the file that the param `prompts` or `trace` names is no request.
    remedy: Correct the line, or remove it.
    see: measure/launchers.md
  client-file:
    level: error
    means: >-
      A load generator's file was recognised, but cannot be used. For example, it lacks a figure, or
      the client ran at another concurrency than the job's.
    remedy: Read the client's output, and check its flags in the launcher.
    see: measure/clients.md
  result-format:
    level: error or warning
    means: A result file is neither a result row nor the file of a known load generator.
    remedy: Have the launcher leave its client's own file, or a row with at least `hw`, `conc` and a model.
    see: measure/launchers.md#a-result-row
  not-finite:
    level: error or warning
    means: A result holds NaN or Infinity, which is read as null. It is an error in a figure that is plotted.
    remedy: Read the job's log. Often no request finished.
  no-results:
    level: error or warning
    means: A folder holds no results, or an eval job left no `results*.json`.
    remedy: Check the path, and that the jobs ran and uploaded their files.
  file-not-used:
    level: error, warning or notice
    means: A file among the results was left out. The message says why.
    remedy: If it is no result, do nothing. If it is, correct the cause and collect again.
  rerun:
    level: notice
    means: A job ran more than once. Only its newest attempt counts, and this is an older one.
    remedy: None is needed.
  repeated-result:
    level: warning
    means: Two files hold the same point, and nothing says which is newer. Both rows are kept.
    remedy: If the job was run again, delete its older artifact.
  unplanned-result:
    level: warning
    means: A result matches nothing in the plan.
    remedy: Check that the plan is this run's, and which labels the launcher records.
  ambiguous-result:
    level: warning or notice
    means: >-
      Several planned points differ only in something that their results do not record. They are
      counted as a group. It is a warning if the group has too few good results.
    remedy: For a warning, look for the failed job among them, and run it again.
  unchecked-result:
    level: notice
    means: Video points leave no result rows, so they were not compared with the plan.
    remedy: Look at their jobs and bundles yourself.
  run-stats:
    level: error or warning
    means: >-
      The run's jobs could not be listed, so `run_stats.json` or the jobs' durations are missing. The
      results themselves are kept.
    remedy: "Check that the job has `actions: read`, and run it again."

Evals:
  below-threshold:
    level: error
    means: The model's score is under its threshold, so this deployment may be giving wrong answers.
    remedy: Read the eval's samples to find what broke.
    see: judge/results.md#thresholds
  invalid-score:
    level: error
    means: A task has no usable score. It is missing, not a number, or out of range.
    remedy: Read the job's log, and run it again.
  partial-samples:
    level: warning
    means: A task was scored on only some of its samples, so the score is less certain.
    remedy: Remove the limit, such as `eval-limit`, for a full score.
  no-threshold:
    level: notice
    means: The thresholds file has none for this task, so `evals.fallback-threshold` applies. Without that, only a baseline judges the score.
    remedy: Add one for the task.
    see: judge/results.md#thresholds
  misspelt-threshold:
    level: error
    means: A threshold names no task that ran, and differs from one that did by a slip of the hand.
    remedy: Correct its name. If both are tasks, give the one that ran a threshold beside it.
    see: judge/results.md#thresholds
  unknown-model:
    level: warning
    means: A score does not say which model it is for, so the task's highest threshold applies.
    remedy: Give `--model-prefix`, or have the launcher record it in `meta_env.json`.
  nothing-checked:
    level: error
    means: There was no score to check, which never counts as a pass.
    remedy: Check that the eval ran, and where it left its results.
  missing-concurrency:
    level: error
    means: The concurrencies that have scores are not those that the job was asked for.
    remedy: Read the job's log, and run it again. With several, each file's name must end in `_conc<N>.json`.
  eval-format:
    level: error
    means: A file is named like an eval's result, but holds no scores in a known format.
    remedy: Run the eval again. If the file is something else, give it a name that does not start with `results`.
  eval-metadata:
    level: error or warning
    means: >-
      `meta_env.json`, which says what an eval ran on, is damaged or does not fit the results beside
      it. A missing label is only a warning.
    remedy: Correct what the launcher writes there, and run the job again.
  no-metadata:
    level: error or warning
    means: An eval's result has no `meta_env.json` beside or above it, so it cannot be used.
    remedy: Upload the two together.

Comparing and publishing:
  no-history:
    level: error
    means: The history branch could not be fetched, so there is no baseline.
    remedy: Run the job again, and check that it may read the repository. Or give `--baseline`.
    see: judge/compare.md#the-history
  ambiguous-baseline:
    level: warning
    means: Several results of the baseline could be this point's, so it is not compared.
    remedy: Give a baseline from one run, whose rows have fingerprints.
  not-in-baseline:
    level: warning
    means: The baseline has rows that failed, lack a number or are made up. An earlier row of the point counts instead, if there is one.
    remedy: Correct those rows, or measure their points again.
  not-ranked:
    level: warning or notice
    means: The ranking left out rows that are no measurement, or that a later run of their deployment replaces.
    remedy: Measure the failed points again. To rank an earlier run, give its rows alone.
    see: judge/ranking.md#rows
  not-recorded:
    level: error or notice
    means: >-
      The history keeps only measurements. Failed points, made-up numbers and partial evals were left out. It is an error
      if an import has no other row.
    remedy: To give those points a baseline, measure them again.
  synthetic-result:
    level: error or warning
    means: >-
      The run holds made-up numbers, such as the example launcher's, so none of it is ingested. It is
      an error if that keeps real results back too.
    remedy: Sweep again with a real launcher.
  partial-run:
    level: warning or error
    means: >-
      The run that is to be ingested is incomplete, has a failed job or score, or holds a row that
      cannot be true. It is not sent, unless a person has named this run; then this is a warning.
    remedy: Run the failed jobs again.
