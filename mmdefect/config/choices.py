"""Saying what a bound config will do, why, and which option changes it."""

from mmengine import Config

from mmdefect.pages.wording import counted


def choices(config: Config) -> list[str]:
    """Return a line for each choice that a user may want to overrule."""
    settings, loop, loader = config.preprocessing, config.train_cfg, config.train_dataloader
    images = f"whole, at {settings.size} px"
    if settings.scale:
        images = f"scaled by {settings.scale:g} and cut into tiles of up to {settings.size} px"
    length = f"{loop.max_minutes:g} minutes" if loop.max_minutes else counted(loop.max_epochs, "epoch")
    lines = [
        f"Images:  {images}: {settings.reason or 'as asked'} (--size, --scale).",
        f"Length:  {length} (--epochs, --minutes).",
        f"Batch:   {loader.batch_size}, and {config.optim_wrapper.effective_batch} pictures an update (--batch).",
    ]
    if loader.good_ratio is not None:
        lines.append(
            f"Balance: at most {loader.good_ratio:g} good {'tile' if settings.scale else 'image'} for each "
            "defective one, drawn anew each epoch (train_dataloader.good_ratio)."
        )
    return lines
