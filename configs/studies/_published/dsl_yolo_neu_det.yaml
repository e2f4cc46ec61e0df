# Wang, Zhao, Li, Xue and Liu, Sensors 24(19): 6268, 2024. doi:10.3390/s24196268
source: DSL-YOLO's paper (Wang et al., 2024), from one run at 640 px for 200 epochs, on a split of its own.
rows:
  yolov3: {parameters: 61.55, gflops: 155.3, precision: 72.6, recall: 68.5, map50: 73.3}
  yolov5n: {parameters: 1.77, gflops: 4.2, precision: 66.8, recall: 70.8, map50: 72.3}
  yolov5s: {parameters: 7.02, gflops: 15.8, precision: 72.8, recall: 71.3, map50: 75.8}
  yolov7: {parameters: 37.22, gflops: 105.2, precision: 64.8, recall: 74.6, map50: 75.1}
  yolov7_tiny: {parameters: 6.03, gflops: 13.2, precision: 80.8, recall: 65.1, map50: 72.9}
  yolov8n: {parameters: 3.01, gflops: 8.1, precision: 72.0, recall: 71.7, map50: 76.4}
  dsl_yolo_d: {parameters: 2.71, gflops: 7.7, map50: 77.7}
  dsl_yolo_s: {parameters: 4.23, gflops: 10.5, map50: 77.8}
  dsl_yolo_l: {parameters: 3.28, gflops: 8.3, map50: 76.8}
  dsl_yolo_ds: {parameters: 3.94, gflops: 10.0, map50: 78.4}
  dsl_yolo_dl: {parameters: 2.98, gflops: 7.9, map50: 76.1}
  dsl_yolo_sl: {parameters: 4.51, gflops: 10.7, map50: 78.7}
  dsl_yolo: {parameters: 4.21, gflops: 10.3, precision: 73.4, recall: 75.2, map50: 79.0}
