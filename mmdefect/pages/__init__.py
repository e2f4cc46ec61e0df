"""What all HTML pages and pictures share. Nothing here imports torch, or knows of datasets and scores."""
