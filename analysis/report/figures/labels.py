"""Label placement without overprinting, which Vega-Lite does not offer."""

from collections.abc import Sequence

import numpy as np

from normstudy.analysis.arrays import BoolArray, FloatArray
from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.spec import Panel, Spec

MAX_LABELS = 80
MAX_LABEL_WIDTH = 130
POINT_RADIUS = 2.5
LINE_SAMPLE_COUNT = 20

_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_OFFSETS = np.array([POINT_RADIUS + 1.5, 11, 20, 32])  # beyond the first, with a leader line
_ALIGNMENTS = {1: "left", 0: "center", -1: "right"}


class LabelLayout:
    """Tracks the area of `panel` that `points`, as rows of x and y, and their labels occupy."""

    def __init__(self, panel: Panel, points: FloatArray) -> None:
        self._panel = panel
        centers = panel.to_pixels(points)
        if len(centers) > MAX_LABELS:  # bounds the work by the panel's area
            centers = np.unique((centers / 2).round() @ [1, 1j]).view(float).reshape(-1, 2) * 2
        self._point_boxes = np.hstack([centers - POINT_RADIUS, centers + POINT_RADIUS])
        self._label_boxes = np.empty((0, 4))

    def reserve_lines(self, starts: FloatArray, ends: FloatArray) -> None:
        """Keep labels off the lines from `starts` to `ends`, as off the points."""
        samples = np.linspace(starts, ends, LINE_SAMPLE_COUNT).reshape(-1, 2)
        centers = self._panel.to_pixels(samples)
        self._point_boxes = np.vstack([self._point_boxes, np.hstack([centers - 1, centers + 1])])

    def draw_labels(
        self,
        points: FloatArray,
        names: Sequence[str],
        *,
        offset_count: int = 2,
        is_required: bool = False,
        **style: object,
    ) -> list[Spec]:
        """Label the first `MAX_LABELS` points in order, skipping those that have no free space.

        Parameters
        ----------
        points, names
            The positions to label, and their texts.
        offset_count
            How many distances from a point are tried, from 1 to 4.
        is_required
            Whether the labels are bold, and may cover points rather than be skipped.
        style
            Properties of the text marks.

        Returns
        -------
        list
            The layers of leader lines and texts.
        """
        texts = [spec.shorten_text(name, MAX_LABEL_WIDTH) for name in names[:MAX_LABELS]]
        centers = self._panel.to_pixels(points[:MAX_LABELS])
        widths = np.array([spec.estimate_text_width(text) for text in texts])
        widths *= 1.15 if is_required else 1
        sizes = np.column_stack([widths, np.full(len(texts), spec.LABEL_SIZE + 1)])
        directions = np.tile(_DIRECTIONS, (offset_count, 1))
        distances = _OFFSETS[:offset_count].repeat(len(_DIRECTIONS)) / np.hypot(*directions.T)
        anchors = centers[:, None] + directions * distances[:, None]
        corners = anchors + (directions - 1) * sizes[:, None] / 2
        boxes = np.concatenate([corners, corners + sizes[:, None]], axis=-1)
        label, choice = self._choose_boxes(boxes, is_required)

        leaders = label[choice >= len(_DIRECTIONS)], choice[choice >= len(_DIRECTIONS)]
        ends = self._panel.from_pixels(anchors[leaders])
        side = directions[choice, 0]
        # Text is anchored at the edge nearest its point, so that a narrower font stays beside it.
        middles = anchors[label, choice] + directions[choice] * sizes[label] * [0, 0.5]
        x, y = self._panel.from_pixels(middles).T
        mark = {"type": "text", "align": {"expr": "datum.align"}, "baseline": "middle", **style}
        mark |= {"fontWeight": "bold"} if is_required else {}
        align = [_ALIGNMENTS[value] for value in side]
        return [
            spec.draw_segments(points[leaders[0]], ends, spec.AXIS_COLOUR, strokeWidth=0.5),
            spec.create_layer(mark, x=x, y=y, text=[texts[index] for index in label], align=align),
        ]

    def _choose_boxes(self, boxes: FloatArray, is_required: bool) -> np.ndarray:
        """Return the indices of the placed labels, and those of the box that each one takes."""
        size = [self._panel.width, self._panel.height]
        is_free = ((boxes[..., :2] >= 0) & (boxes[..., 2:] <= size)).all(axis=-1)
        is_free &= ~_find_overlaps(boxes, self._label_boxes).any(axis=-1)
        covered_counts = np.count_nonzero(_find_overlaps(boxes, self._point_boxes), axis=-1)
        if not is_required:
            is_free &= covered_counts == 0
        chosen = []
        for label in range(len(boxes)):
            if len(choices := np.flatnonzero(is_free[label])):
                choice = choices[covered_counts[label, choices].clip(max=8).argmin()]
                chosen.append((label, choice))
                is_free &= ~_find_overlaps(boxes, boxes[label, choice, None])[..., 0]
        indices = np.array(chosen, int).reshape(-1, 2).T
        self._label_boxes = np.vstack([self._label_boxes, boxes[*indices]])
        return indices


def _find_overlaps(boxes: FloatArray, others: FloatArray) -> BoolArray:
    """Compare each box with each of `others`. A box is its left, bottom, right and top."""
    left, bottom, right, top = (boxes[..., index, None] for index in range(4))
    is_beside = (left >= others[:, 2]) | (right <= others[:, 0])
    return np.asarray(~is_beside & (bottom < others[:, 3]) & (top > others[:, 1]))
