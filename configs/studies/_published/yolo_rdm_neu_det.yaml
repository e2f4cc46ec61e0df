# Niu, Lv, Zhang and Wei, PLOS ONE 20(7): e0328815, 2025. doi:10.1371/journal.pone.0328815
source: >-
  YOLO-RDM's paper (Niu et al., 2025), on five classes at 640 px for 100 epochs, with latency on an
  RTX 3060. Its split is its own, and has no test images.
rows:
  yolov5su: {parameters: 9.11, gflops: 23.8, recall: 75.2, map50: 81.7, latency_ms: 6.6}
  yolov6s: {parameters: 16.29, gflops: 44, recall: 74.2, map50: 80.0, latency_ms: 8.2}
  yolov8s: {parameters: 11.12, gflops: 28.4, recall: 77.5, map50: 84.1, latency_ms: 7.6}
  yolov9s: {parameters: 7.16, gflops: 26.7, recall: 77.2, map50: 81.7, latency_ms: 8.5}
  yolov10s: {parameters: 8.03, gflops: 24.5, recall: 72.6, map50: 77.8, latency_ms: 8.0}
  retinanet: {parameters: 32.4, gflops: 83.1, recall: 58.9, map50: 75.3, latency_ms: 31}
  ssd: {parameters: 14.43, gflops: 15.76, recall: 54.3, map50: 74.1, latency_ms: 28}
  yolo_rdm_baseline: {parameters: 2.7, gflops: 8.6, recall: 83.3, map50: 86.6, latency_ms: 4.1}
  yolo_rdm: {parameters: 4.29, gflops: 16.6, recall: 87.2, map50: 89.8, latency_ms: 6.3}
