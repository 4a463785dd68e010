"""The bundled sample: five seconds of people crossing a campus. CREDIT.md says whose it is."""

from pathlib import Path

CLIP = Path(__file__).with_name("street.mp4")
