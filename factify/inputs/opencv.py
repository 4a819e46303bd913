"""OpenCV starts a thread for every core of the host, of which a Space may use only a few."""

import functools

import cv2

from factify import settings


@functools.cache
def keep_to_our_cores() -> None:
    cv2.setNumThreads(min(cv2.getNumThreads(), settings.cpu_cores()))
