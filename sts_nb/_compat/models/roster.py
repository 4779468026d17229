"""For copies of chapter 15."""

from sts_nb.models.rater_slots import RaterSlots

Roster = RaterSlots
