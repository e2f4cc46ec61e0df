"""Finding pictures that show the same piece of surface. Only their pixels decide."""

from collections.abc import Iterator, Sequence

import numpy as np

from mmdefect.data.sets import DisjointSets
from mmdefect.data.signatures import Signature, Spectrum

_NEIGHBOURS = 7  # candidates that are correlated with each picture
_BLOCK = 20_000  # pictures that are searched together; bounds the search's cost for each
_BATCH = 128
_PROBES = 3
_MARGIN = 2.3
# Correlation peaks of unrelated surfaces stay under 0.11 (fine) and 0.27 (coarse) in 99 pairs of 100.
_FINE_MATCH, _COARSE_MATCH, _STRETCHED_MATCH = 0.17, 0.36, 0.55


def group_lookalikes(signatures: Sequence[Signature]) -> tuple[list[int], bool]:
    """Return for each picture the position of the first in its group, and whether any group had to be cut.

    No group grows past a tenth of a large dataset, so
    that a long run of overlapping frames, or a product whose parts all look alike, can still be split.
    """
    count = len(signatures)
    groups = DisjointSets(range(count))
    largest, cut = max(count // 10, 24), False
    if count > 1:
        fine = _Spectra([signature.fine for signature in signatures])
        coarse = _Spectra([signature.coarse for signature in signatures], turns=True)
        searches = [(fine, [(fine, _FINE_MATCH), (coarse, _COARSE_MATCH)])]
        if squares := [signature.stretched for signature in signatures if signature.stretched]:
            stretched = _Spectra(squares, turns=True)
            searches.append((stretched, [(stretched, _STRETCHED_MATCH)]))
        for searched, tests in searches:
            pairs = _candidates(searched.descriptors())
            for spectra, threshold in tests:
                homes = np.array([groups[position] for position in range(count)])
                pairs = pairs[homes[pairs[:, 0]] != homes[pairs[:, 1]]]
                for first, second in spectra.matches(pairs, threshold).tolist():
                    if groups.size(first) + groups.size(second) <= largest:
                        groups.join(first, second)
                    cut |= groups[first] != groups[second]
    firsts: dict[int, int] = {}
    return [firsts.setdefault(groups[position], position) for position in range(count)], cut


class _Spectra:
    """One kind of spectrum for all pictures, less what they share: the fixture, or dust on the sensor."""

    def __init__(self, stored: list[Spectrum], *, turns: bool = False) -> None:
        self._stored, self._turns = [each.values for each in stored], turns
        self._filled = np.array([each.filled for each in stored])
        self._shared = np.zeros_like(self._load([0])[0], np.complex64)
        if len(stored) >= 16:
            total = sum(self._load(batch).sum(axis=0) for batch in _batches(np.arange(len(stored))))
            self._shared = _unit(np.asarray(total)[None])[0]

    def _load(self, positions: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.array([self._stored[p] for p in positions], np.float32).view(np.complex64)[..., 0]

    def _own(self, positions: np.ndarray) -> np.ndarray:
        spectra = self._load(positions)
        share = (spectra.reshape(len(spectra), -1) @ self._shared.conj().ravel()).real / self._shared.size
        return _unit(spectra - share[:, None, None] * self._shared)

    def descriptors(self) -> np.ndarray:
        """Return unit vectors (N, D) that shifts, flips and quarter turns leave as they are."""
        parts = []
        for batch in _batches(np.arange(len(self._stored))):
            magnitude = np.abs(self._own(batch))
            half = magnitude.shape[1] // 2
            quadrant = magnitude[:, 1:half, 1:half] + magnitude[:, :half:-1, 1:half]
            rows, columns = np.triu_indices(half - 1)
            parts.append(quadrant[:, rows, columns] + quadrant[:, columns, rows])
        vectors = np.concatenate(parts)
        vectors -= vectors.mean(axis=0)
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)

    def matches(self, pairs: np.ndarray, threshold: float) -> np.ndarray:
        """Return the pairs (M, 2) that show one surface, best first.

        Parts of one design resemble each other wherever they lie. So a pair must also beat, by a margin,
        how well its pictures correlate with arbitrary others.
        """
        scores = self._peaks(pairs)
        keep = scores > threshold / np.sqrt(self._filled[pairs].max(axis=1))  # small pictures agree by chance
        pairs, scores = pairs[keep], scores[keep]
        count = len(self._stored)
        if count >= 8 and len(pairs):
            involved, places = np.unique(pairs, return_inverse=True)
            strides = (np.arange(1, _PROBES + 1) * 0.382 % 1 * count).astype(int)
            probes = [self._peaks(np.stack([involved, (involved + step) % count], 1)) for step in strides]
            usual = np.median(probes, axis=0)[places.reshape(-1, 2)].min(axis=1)
            keep = scores > np.minimum(_MARGIN * usual, (usual + 1) / 2)
            pairs, scores = pairs[keep], scores[keep]
        return pairs[np.argsort(-scores, kind="stable")]

    def _peaks(self, pairs: np.ndarray) -> np.ndarray:
        peaks = [np.zeros(0, np.float32)]
        for batch in _batches(pairs):
            first, second = self._own(batch[:, 0]).conj(), self._own(batch[:, 1])
            poses = _poses(second) if self._turns else [second]
            peaks.append(np.max([_peak(np.fft.irfft2(first * pose)) for pose in poses], axis=0))
        return np.concatenate(peaks)


def _peak(correlations: np.ndarray) -> np.ndarray:
    """Return each map's highest value, with what a shift of part of a pixel has spread around it."""
    count, side, _ = correlations.shape
    rows, columns = np.divmod(correlations.reshape(count, -1).argmax(axis=1)[:, None, None], side)
    near = np.arange(-1, 2)
    around = correlations[
        np.arange(count)[:, None, None], (rows + near[:, None]) % side, (columns + near) % side
    ]
    return np.sqrt((around.clip(0) ** 2).sum(axis=(1, 2)))


def _unit(spectra: np.ndarray) -> np.ndarray:
    values = spectra.view(np.float32).reshape(len(spectra), -1)
    return spectra * (1 / np.sqrt(np.vecdot(values, values) / spectra[0].size + 1e-6))[:, None, None]


def _poses(spectra: np.ndarray) -> Iterator[np.ndarray]:
    """Yield half spectra (N, S, S // 2 + 1) as they would be for each flip and quarter turn."""
    side = spectra.shape[1]
    opposite = -np.arange(side)
    whole = np.concatenate([spectra, spectra[:, opposite, -2:0:-1].conj()], axis=2)
    for upright in (spectra, whole.swapaxes(1, 2)[..., : side // 2 + 1]):
        for flipped in (upright, upright[:, opposite]):
            yield flipped
            yield flipped.conj()


def _batches(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))


def _candidates(vectors: np.ndarray) -> np.ndarray:
    """Return pairs (M, 2) of each picture with its nearest neighbours, and with the next two in order.

    A very large dataset is searched in blocks, cut once by name and once by overall appearance.
    """
    orders = [np.arange(len(vectors))]
    if len(vectors) > _BLOCK:
        orders.append(np.argsort(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -1]))
    pairs = [np.stack([orders[0][:-step], orders[0][step:]], axis=1) for step in (1, 2)]
    for order in orders:
        for block in np.array_split(order, -(-len(order) // _BLOCK)):
            members, wanted = vectors[block], min(_NEIGHBOURS, len(block) - 1)
            for batch in _batches(np.arange(len(block))):
                closeness = members[batch] @ members.T
                closeness[np.arange(len(batch)), batch] = -2
                for _ in range(wanted):
                    nearest = closeness.argmax(axis=1)
                    closeness[np.arange(len(batch)), nearest] = -2
                    pairs.append(np.stack([block[batch], block[nearest]], axis=1))
    return np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0)
