"""The items to be rated, listed in the study file or in an items file."""

from normstudy.study.items.item import CHECK_ID, AnyItem, Item, Part
from normstudy.study.items.item_file import read_item_file

__all__ = ["CHECK_ID", "AnyItem", "Item", "Part", "read_item_file"]
