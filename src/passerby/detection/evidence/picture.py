"""The picture of some explanations: the image with numbered boxes, and a card for each."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from passerby.arrays import Pixels
from passerby.detection.evidence.painting import (
    AGAINST,
    FAINT,
    FOR,
    INK,
    PAPER,
    RULE,
    text_width,
    wrapped,
    write,
)
from passerby.detection.evidence.result import Explanation, Verdict, box_text
from passerby.media.drawing import BOX_COLOUR, text_tag

MOST_CARDS = 120
WIDTH, PAD, LINE = 700, 16, 20
CROP = 128, 256
TEXT_LEFT = 2 * CROP[0] + 2 * PAD + 6
SCENE_HEIGHT = 420
MISSED = (255, 225, 60)


def draw_explanations(pixels: Pixels, explanations: Sequence[Explanation]) -> Image.Image:
    shown = explanations[:MOST_CARDS]
    cards = [_card(number, each) for number, each in enumerate(shown, 1)]
    across = min(max(round((len(cards) / 2) ** 0.5 + 0.2), 1), 4)
    scene = _scene(pixels, shown, (across * WIDTH - 2 * PAD, SCENE_HEIGHT * max(across - 1, 1)))
    top, pitch = scene.height + 2 * PAD + LINE, max((card.height for card in cards), default=0)
    page = Image.new("RGB", (across * WIDTH, top + pitch * -(-len(cards) // across) + PAD // 2), PAPER)
    page.paste(scene, ((page.width - scene.width) // 2, PAD))
    for place, card in enumerate(cards):
        page.paste(card, (place % across * WIDTH, top + place // across * pitch))

    canvas, x, y = ImageDraw.Draw(page), float(PAD), top - LINE + 4
    for colour, text in ((FOR, "evidence for a person"), (AGAINST, "evidence against")) if cards else ():
        canvas.rectangle((x, y - 6, x + 12, y + 6), colour)
        write(canvas, x + 18, y, text)
        x += text_width(text) + 40
    if len(explanations) > len(shown):
        write(canvas, x, y, f"The first {len(shown)} of {len(explanations):,} boxes.", colour=FAINT)
    if not cards:
        write(canvas, page.width / 2, y, "Nobody was found.", anchor="mm")
    return page


def _scene(pixels: Pixels, explanations: Sequence[Explanation], room: tuple[int, int]) -> Image.Image:
    image = Image.fromarray(pixels)
    image.thumbnail(room)
    canvas, scale = ImageDraw.Draw(image), image.height / len(pixels)
    for number, each in reversed(list(enumerate(explanations, 1))):
        left, top, right, bottom = (each.box * scale).round().astype(int).tolist()
        colour = BOX_COLOUR if each.verdict is Verdict.DETECTED else MISSED
        canvas.rectangle((left, top, right, bottom), outline=colour, width=2)
        tag = text_tag(str(number), 12, colour)
        image.paste(tag, (max(left, 0), max(top + 2 - tag.height, 0)), tag)
    return image


def _card(number: int, explanation: Explanation) -> Image.Image:
    reason = wrapped(explanation.reason, WIDTH - PAD - TEXT_LEFT)
    terms = explanation.families | {"constant": explanation.constant}
    lines = len(reason) + len(explanation.stages) + len(terms) + 4
    card = Image.new("RGB", (WIDTH, max(CROP[1], lines * LINE) + 2 * PAD), PAPER)
    canvas = ImageDraw.Draw(card)
    canvas.line((PAD, 0, WIDTH - PAD, 0), RULE)
    card.paste(_fitted(_with_window(explanation)), (PAD, PAD))
    card.paste(_fitted(Image.fromarray(explanation.overlay())), (PAD + CROP[0] + 6, PAD))

    y = PAD + LINE // 2
    write(canvas, TEXT_LEFT, y, f"{number}. {explanation.verdict.replace('-', ' ').capitalize()}", 18)
    write(canvas, WIDTH - PAD, y, box_text(explanation.box), 13, FAINT, "rm")
    for row, line in enumerate(reason):
        write(canvas, TEXT_LEFT, y + 26 + row * (LINE - 2), line)
    y += 36 + len(reason) * (LINE - 2)
    _stage_table(canvas, y, explanation)
    _bars(canvas, y + (len(explanation.stages) + 1) * LINE + 10, terms, explanation.signed)
    return card


def _with_window(explanation: Explanation) -> Image.Image:
    """The crop, with the box that the last stage took for the person."""
    height, width, _ = explanation.crop.shape
    image = Image.fromarray(explanation.crop).resize((2 * width, 2 * height), Image.Resampling.BICUBIC)
    box = 2 * explanation.in_crop(explanation.stages[-1].window)
    colour = BOX_COLOUR if explanation.verdict is Verdict.DETECTED else MISSED
    ImageDraw.Draw(image).rectangle(box.tolist(), outline=colour)
    return image


def _fitted(image: Image.Image) -> Image.Image:
    """Its middle, if it is a little too wide: the stages' windows are seldom exactly in line."""
    image.thumbnail((round(1.15 * CROP[0]), CROP[1]))
    spare = max(image.width - CROP[0], 0) // 2
    return image.crop((spare, 0, spare + min(image.width, CROP[0]), image.height))


def _stage_table(canvas: ImageDraw.ImageDraw, y: int, explanation: Explanation) -> None:
    columns = WIDTH - PAD - 108, WIDTH - PAD - 44, WIDTH - PAD
    write(canvas, TEXT_LEFT, y, "stage", 12, FAINT)
    for x, title in zip(columns, ("adds", "so far", "cut"), strict=True):
        write(canvas, x, y, title, 12, FAINT, "rm")
    for number, (stage, total) in enumerate(zip(explanation.stages, explanation.totals, strict=True), 1):
        colour = AGAINST if number == explanation.rejected_by else INK
        name = wrapped(f"{number} {stage.name}", columns[0] - 50 - TEXT_LEFT, 13)[0]
        write(canvas, TEXT_LEFT, y + number * LINE, name, 13, colour)
        for x, text in zip(
            columns,
            (
                *map(explanation.signed, (stage.score, total)),
                "-" if stage.dropped or stage.cut is None else f"{stage.cut:g}",
            ),
            strict=True,
        ):
            write(canvas, x, y + number * LINE, text, 13, colour, "rm")


def _bars(
    canvas: ImageDraw.ImageDraw, y: int, terms: dict[str, float], signed: Callable[[float], str]
) -> None:
    """The terms of the score, on one axis."""
    values = np.array([0, *terms.values()])
    left, right = TEXT_LEFT + 110, WIDTH - PAD - 56
    zero, *ends = left + (values - values.min()) * (right - left) / max(np.ptp(values), 1e-9)
    for row, ((name, value), end) in enumerate(zip(terms.items(), ends, strict=True)):
        middle = y + row * LINE
        colour = RULE if row == len(terms) - 1 else FOR if value > 0 else AGAINST
        write(canvas, TEXT_LEFT, middle, name, 13)
        canvas.rectangle((min(zero, end), middle - 6, max(zero, end), middle + 6), colour)
        write(canvas, WIDTH - PAD, middle, signed(value), 13, anchor="rm")
    canvas.line((zero, y - 9, zero, y + (len(terms) - 1) * LINE + 9), FAINT)
