import cv2
import numpy as np
import pytest

from mmdefect.data.augmentation import augment


@pytest.mark.parametrize(("dtype", "level"), [(np.uint8, 80), (np.uint16, 1000)])
@pytest.mark.parametrize("box", [(20, 10, 32, 18), (0, 0, 6, 5), (0, 30, 90, 33)])
def test_the_box_follows_its_defect(dtype, level, box):
    image = np.full((60, 90, 1), level, dtype)
    image[box[1] : box[3], box[0] : box[2]] *= 3
    for seed in range(25):
        changed, (moved,) = augment(image, np.array([box], float), np.random.default_rng(seed))
        left, top, width, height = cv2.boundingRect((changed > 2 * level).astype(np.uint8))

        assert (changed.dtype, changed.shape[2]) == (dtype, 1)
        np.testing.assert_allclose(moved, (left, top, left + width, top + height), atol=2)
