"""The confirming test: smooth y on k indices, then ask whether anything is left in the rest."""
