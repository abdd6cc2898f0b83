"""Remedies for evaluations, studies and the demo. Here a page is the report that they write."""

from judder.wording.remedies.terms import Terms

_RESUME = "to go on from here, or pass"

REMEDIES = {
    "split_or_test": Terms(
        "--test names the test data, so nothing is split. Leave out --split or --test.",
        "test names the test data, so nothing is split. Leave out split or test.",
    ),
    "add_recordings_or_drop_methods": Terms("Add them, or leave out --{job}.", "Add them, or leave out {job}s."),
    "remove_leak_or_split": Terms(
        "Remove it from one of them, or leave out --test to split by one of: {splits}.",
        "Remove it from one of them, or leave out test to split by one of: {splits}.",
    ),
    "add_recordings_or_drop_split": Terms("Add more, or leave out --split.", "Add more, or leave out split."),
    "record_longer_or_shorten_window": Terms(
        "Record for longer, or use a shorter --window.", "Record for longer, or pass a shorter window."
    ),
    "evaluate_unshuffled": Terms(
        "Evaluate again without --split shuffled.",
        'Evaluate again without split="shuffled".',
        "Evaluate again with a split that is not shuffled.",
    ),
    "choose_leak_free_split": Terms(
        "--split chooses the leak-free split; the shuffled one is always run. Choose another.",
        "split chooses the leak-free split; the shuffled one is always run. Choose another.",
    ),
    "drop_window": Terms("Leave out --window.", "Leave out window."),
    "run_all_folds": Terms("--full runs {folds}.", "full=True runs {folds}.", "a full run has {folds}."),
    "run_whole_protocol": Terms(
        "--full runs the whole protocol.", "full=True runs the whole protocol.", "A full run has the whole protocol."
    ),
    "set_by_config": Terms(
        "Set by --config: {settings}.", "Set by config: {settings}.", "Set by the configuration: {settings}."
    ),
    "download_cwru": Terms(
        "Fetch them with: judder download cwru -o {folder}",
        "Fetch them in a terminal, with Judder's download command, into {folder}.",
    ),
    "resume_or_use_mirror": Terms(
        f"Run the command again {_RESUME} --url to use a mirror.", f"Call it again {_RESUME} url to use a mirror."
    ),
    "move_or_choose_folder": Terms("Move it, or choose another folder with -o.", "Move it, or choose another folder."),
}
