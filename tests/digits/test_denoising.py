import pytest
import torch

from flowdemo import denoise
from flowdemo.digits.pictures import example_digits
from flowdemo.digits.scoring import read_digits


def test_it_recovers_digits_at_its_own_noise_and_fails_beyond():
    result = denoise(example_digits(), sigmas=[0.5, 1.0])
    assert result.noisy_psnr.tolist() == pytest.approx([6.02, 0], abs=0.2)  # −20 log10 σ
    trained, beyond = result.denoised_psnr
    assert trained > 18 and beyond < trained - 4
    assert (read_digits(result.denoised[0]) == torch.arange(10)).sum() >= 9


@pytest.mark.parametrize("images", [torch.zeros(32, 32), torch.full((28, 28), 255), [[0.5]]])
def test_other_images_are_refused(images):
    with pytest.raises(ValueError, match="must be"):
        denoise(images)
