# Niu, Lv, Zhang and Wei, PLOS ONE 20(7): e0328815, 2025. doi:10.1371/journal.pone.0328815
# The paper gives the size of d. Here it is negative, as each model lies below YOLO-RDM.
source: >-
  YOLO-RDM's paper (Niu et al., 2025), at 640 px for 100 epochs, with latency on an RTX 3060. Its split leaks and has no test
  images. YOLO-RDM's figures are those of its best seed.
reference: yolo_rdm
rows:
  yolov5su: {parameters: 9.11, gflops: 23.8, recall: 87.8, map50: 90.1, latency_ms: 6.6, p: 4.8e-16, d: -0.431}
  yolov6s: {parameters: 16.29, gflops: 44, recall: 88.5, map50: 87.5, latency_ms: 7.8, p: 7.1e-19, d: -0.775}
  yolov8s: {parameters: 11.12, gflops: 28.4, recall: 89.5, map50: 92.1, latency_ms: 7.1, p: 1.2e-14, d: -0.385}
  yolov9s: {parameters: 7.16, gflops: 26.7, recall: 88.0, map50: 90.5, latency_ms: 8.7, p: 3.1e-15, d: -0.418}
  yolov10s: {parameters: 8.03, gflops: 24.5, recall: 80.3, map50: 84.0, latency_ms: 8.0, p: 2.5e-18, d: -0.786}
  retinanet: {parameters: 32.4, gflops: 83.1, recall: 70.4, map50: 78.9, latency_ms: 30, p: 5.6e-11, d: -0.594}
  ssd: {parameters: 14.43, gflops: 15.76, recall: 62.9, map50: 75.5, latency_ms: 30, p: 3.8e-9, d: -0.534}
  yolo_rdm_baseline: {parameters: 2.7, gflops: 8.6, recall: 88.9, map50: 90.8, latency_ms: 4.2, p: 2.0e-15, d: -0.437}
  yolo_rdm_saconv: {parameters: 3.58, gflops: 6.9, recall: 83.6, map50: 84.0}
  yolo_rdm_ghost: {parameters: 1.71, gflops: 5.0, recall: 83.0, map50: 85.1}
  yolo_rdm_mobilenetv4: {parameters: 5.7, gflops: 22.5, recall: 84.4, map50: 86.5}
  yolo_rdm_doconv: {parameters: 2.52, gflops: 4.1, recall: 89.3, map50: 91.2}
  yolo_rdm_doconv_rpa: {parameters: 2.92, gflops: 4.4, recall: 90.4, map50: 92.7}
  yolo_rdm:
    parameters: 4.29
    gflops: 16.6
    recall: 92.9
    map50: 95.0
    latency_ms: 5.6
    ap50: {Blowhole: 92.7, Break: 95.1, Crack: 91.9, Fray: 97.1, Uneven: 98.2}
