import pytest

from mmdefect.studies.memory import Footprint, footprint, share_cores

RUN = Footprint(fixed=2, per_batch=10, batches=4)


@pytest.mark.parametrize(
    ("runs", "memory", "share"),
    [
        (20, 1000, (8, 1)),
        (2, 1000, (2, 4)),
        (20, 50, (1, 8)),  # four batches side by side
        (20, 30, (1, 3)),  # two, as three do not divide an update
        (20, 5, (1, 1)),
    ],
)
def test_most_cores_are_used_that_memory_allows(runs, memory, share):
    assert share_cores([RUN] * runs, 8, memory) == share


def test_the_largest_runs_must_fit_together():
    small, large = Footprint(1, 0, 1), Footprint(10, 0, 1)

    assert share_cores([small, small, large], 2, 12)[0] == 2
    assert share_cores([small, large, large], 2, 12)[0] == 1


def test_a_footprint_grows_with_the_image_the_batch_and_the_network(plan):
    models = [
        {"model": "yolov8n", "size": 320},
        {"model": "yolov8n", "name": "larger"},
        {"model": "yolov8n", "name": "more", "batch": 8},
        "yolo_rdm",
    ]
    small, usual, more, rdm = (
        footprint(job).per_batch for job in plan(size=640, batch=4, models=models).jobs
    )

    assert (usual / small, more / usual) == pytest.approx((4, 2), rel=0.15)
    assert rdm > 3 * usual
