# Niu, Lv, Zhang and Wei, PLOS ONE 20(7): e0328815, 2025. doi:10.1371/journal.pone.0328815
source: >-
  YOLO-RDM's paper (Niu et al., 2025), at 640 px for 100 epochs. Its split leaks and has no test
  images.
rows:
  Batch 8, seed 35: {recall: 91.58, map50: 94.2}
  Batch 16, seed 35: {recall: 91.5, map50: 93.2}
  Batch 32, seed 35: {recall: 91.38, map50: 92.9}
  Batch 16, seed 41: {recall: 92.0, map50: 93.6}
  Batch 16, seed 42: {recall: 92.9, map50: 95.0}
