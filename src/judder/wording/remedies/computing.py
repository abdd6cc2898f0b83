"""Remedies for where work runs, for the methods' settings, and for a folder of models."""

from judder.wording.remedies.terms import Terms

REMEDIES = {
    "jobs_or_scheduler": Terms(
        "--scheduler uses the cluster's workers, and --jobs this machine's. Leave one out.",
        "scheduler uses the cluster's workers, and jobs this machine's. Leave one out.",
    ),
    "use_fewer_jobs": Terms("Use fewer --jobs.", "Pass a smaller number as jobs."),
    "scheduler_option": Terms("--scheduler", "scheduler", "A cluster"),
    "train_on_cpu": Terms(
        "Pass --device cpu, or install a CUDA build of PyTorch.",
        'Pass device="cpu", or install a CUDA build of PyTorch.',
        "Install a CUDA build of PyTorch.",
    ),
    "correct_or_drop_config": Terms(
        "Correct it, or leave out --config.", "Correct it, or leave out config.", "Correct it."
    ),
    "name_other_output": Terms("Give -o another name.", "Pass another name as output."),
    "make_models": Terms(
        "Make them with judder fit --per asset, or name each ASSET{suffix}.",
        "Make them with judder.fit_fleet, or name each ASSET{suffix}.",
        "Put one there for each asset, named ASSET{suffix}.",
    ),
    "add_model_of_asset": Terms(
        "Add one with judder fit --per asset.", "Add one with judder.fit_fleet.", "Add one to the folder of models."
    ),
    "add_model_or_rename_asset": Terms(
        "Add one, or name another with --asset.",
        "Add one, or name another as asset.",
        "Add one, or correct the asset's name in the plant file or the sensor's messages.",
    ),
    "learning_needs_folder": Terms(
        "--learn and --like need a folder of models, which may be new, in place of one model.",
        "learn_s and like need a folder of models, which may be new, in place of one model.",
        "learn and like in the plant file need a folder of models, which may be new, in place of one model.",
    ),
}
