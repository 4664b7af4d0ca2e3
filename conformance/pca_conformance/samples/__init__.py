"""Small files to try the commands on. Wherever a command takes FILE, `sample:NAME` names one of them.

Both come from Li Hang, Statistical Learning Methods, 2nd edition (2019), chapter 16.
"""

from pathlib import Path


def get_sample_path(name: str) -> Path:
    """Return the path of the sample `name`."""
    samples = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.csv"))}
    if name not in samples:
        raise ValueError(f"there is no sample {name!r}; the samples are {', '.join(samples)}")
    return samples[name]
