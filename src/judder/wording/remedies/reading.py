"""Remedies for finding and reading recordings, and for matching their channels to a model's."""

from judder.wording.remedies.terms import Terms


def _for_the_source(key: str) -> str:
    return f"{key} for its source in the plant file"


_CHANNELS = _for_the_source("channels")
_SAMPLE_RATE = _for_the_source("sample_rate")
_TIME_UNIT = _for_the_source("time_unit")
_HEALTHY_FOLDERS = (
    "to diagnose only. If these are subfolders that are all healthy, name them one by one, as in FOLDER/*"
)

REMEDIES = {
    "inspect_for_notices": Terms(
        "There are {count} more notices; judder inspect shows them all.",
        "There are {count} more notices; judder.inspect shows them all.",
        "There are {count} more notices.",
    ),
    "number_the_files": Terms(
        "--interval needs a different number in each file's name.",
        "interval needs a different number in each file's name.",
        "The source's interval needs a different number in each file's name.",
    ),
    "give_encoding": Terms(
        "If names look wrong, pass --encoding.",
        "If names look wrong, pass encoding.",
        f"If names look wrong, set {_for_the_source('encoding')}.",
    ),
    "give_rate_of_file": Terms(
        "Pass --sample-rate, or add a sample_rate column to the manifest.",
        "Pass sample_rate, or add a sample_rate column to the manifest.",
        f"Set {_SAMPLE_RATE}, or record a time column.",
    ),
    "give_rate_of_samples": Terms(
        "Pass sample_rate.", "Pass sample_rate.", "Add sample_rate to the sensor's messages."
    ),
    "give_sensor_rate": Terms(
        "Pass the sensor's own rate with --sample-rate.",
        "Pass the sensor's own rate as sample_rate.",
        f"Set the sensor's own rate as {_SAMPLE_RATE}.",
    ),
    "correct_time_unit": Terms(
        "If it is not, pass --time-unit.", "If it is not, pass time_unit.", f"If it is not, set {_TIME_UNIT}."
    ),
    "give_time_unit_or_rate": Terms(
        "Pass --time-unit (s, ms, us, ns or day) or --sample-rate.",
        "Pass time_unit (s, ms, us, ns or day) or sample_rate.",
        f"Set time_unit (s, ms, us, ns or day) or {_SAMPLE_RATE}.",
    ),
    "name_time_column": Terms(
        'If {name} is the time, pass --time-column "{name}".',
        'If {name} is the time, pass time_column="{name}".',
        f"If {{name}} is the time, name it as {_for_the_source('time_column')}.",
    ),
    "no_such_time_column": Terms(
        "no column matches --time-column {name}.",
        'no column matches time_column="{name}".',
        "no column matches the source's time_column, {name}.",
    ),
    "no_such_split_column": Terms(
        "no column matches --split-by {name}.",
        'no column matches split_by="{name}".',
        "no column matches the source's split_by, {name}.",
    ),
    "split_by_column": Terms(
        'Pass --split-by "{name}" to read them apart, or --split-by none if it is one record.',
        'Pass split_by="{name}" to read them apart, or split_by="none" if it is one record.',
        'In the plant file, give its source split_by = "{name}" to read them apart, or "none" if it is one record.',
    ),
    "one_row_per_sample": Terms(
        'Save one row per sample or, if each column is a channel, pass --channels "*".',
        'Save one row per sample or, if each column is a channel, pass channels="*".',
        'Save one row per sample or, if each column is a channel, set channels = ["*"] in the plant file.',
    ),
    "pick_from_channels": Terms(
        "Pick from them with --channels.", "Pick from them with channels.", f"Pick from them with {_CHANNELS}."
    ),
    "pick_recorded_channels": Terms(
        "Pick the channels that were recorded with --channels.",
        "Pass the names of those that were recorded as channels.",
        f"Name those that were recorded in {_CHANNELS}.",
    ),
    "pick_other_channels": Terms(
        "Pick the other channels with --channels.",
        "Pass the names of the others as channels.",
        f"Name the others in {_CHANNELS}.",
    ),
    "pick_channels_like": Terms(
        'Pick names or patterns with --channels, such as --channels "{example}".',
        'Pick names or patterns with channels, such as channels="{example}".',
        f'Pick names or patterns with {_CHANNELS}, such as channels = ["{{example}}"].',
    ),
    "pick_matching_channels": Terms(
        "Pick the matching channels, in that order, with --channels.",
        "Pass the names of the matching ones, in that order, as channels.",
        f"Send the model's channels, or name the matching ones, in that order, in {_CHANNELS}.",
    ),
    "name_in_channels": Terms(
        "To read it, name it in --channels.", "To read it, name it in channels.", f"To read it, name it in {_CHANNELS}."
    ),
    "export_or_pick_channels": Terms(
        "Export it again, or pick other --channels.",
        "Export it again, or pass other channels.",
        f"Check the sensors, or set other {_CHANNELS}.",
    ),
    "convert_or_give_sensitivity": Terms(
        "Export it in that unit or, for an accelerometer in volts, pass --sensitivity.",
        "Export it in that unit or, for an accelerometer in volts, pass sensitivity.",
        f"Send it in that unit or, for an accelerometer in volts, set {_for_the_source('sensitivity')}.",
    ),
    "convert_or_ignore_channel": Terms(
        "Export it in {units}, or leave it out with --role ignore={channel}.",
        'Export it in {units}, or leave it out with roles={{"ignore": "{channel}"}}.',
        "Send it in {units}.",
    ),
    "role_matches_none": Terms(
        "No channel matches --role {role}={patterns}.",
        'No channel matches roles={{"{role}": "{patterns}"}}.',
        "No channel matches {patterns}, which has the role {role}.",
    ),
    "role_matches_several": Terms(
        "--role {role}={patterns} matches {found}.",
        'roles={{"{role}": "{patterns}"}} matches {found}.',
        "{patterns}, which has the role {role}, matches {found}.",
    ),
    "name_joint_roles": Terms(
        "Name them with --role position_{joint}=COLUMN --role current_{joint}=COLUMN.",
        'Name them with roles={{"position_{joint}": "COLUMN", "current_{joint}": "COLUMN"}}.',
        "Send them as position_{joint} and current_{joint}.",
    ),
    "name_all_joints": Terms(
        'Name them as in --role "position_N=Enc*" --role "current_N=Iq*", and the rest with --role ignore=PATTERN.',
        'Name them as in roles={{"position_N": "Enc*", "current_N": "Iq*"}}, and give the rest the role "ignore".',
        "Send them as position_1, current_1 and so on.",
    ),
    "drop_healthy_none": Terms(
        "Leave out --healthy none, or those recordings.", 'Leave out healthy="none", or those recordings.'
    ),
    "name_healthy_label": Terms(
        f"Pass --healthy NAME, or --healthy none {_HEALTHY_FOLDERS}; if they are machines, pass --per asset.",
        f'Pass healthy="NAME", or healthy="none" {_HEALTHY_FOLDERS}; if they are machines, use judder.fit_fleet.',
    ),
    "record_longer_or_refit": Terms(
        "Record for longer, or fit with a smaller --window.",
        "Record for longer, or fit with a smaller window.",
        "Record for longer.",
    ),
    "watch_joints": Terms(
        "Watch joints with judder fit and score.",
        "Watch joints with judder.fit and Model.score.",
        "Joints are watched by a model of the robot.",
    ),
}
