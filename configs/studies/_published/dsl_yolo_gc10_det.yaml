# Wang, Zhao, Li, Xue and Liu, Sensors 24(19): 6268, 2024. doi:10.3390/s24196268
source: DSL-YOLO's paper (Wang et al., 2024), from one run at 640 px for 200 epochs, on a split of its own.
rows:
  yolov3: {parameters: 61.55, gflops: 155.3, precision: 68.9, recall: 52.2, map50: 61.8}
  yolov5n: {parameters: 1.77, gflops: 4.2, precision: 64.9, recall: 68.1, map50: 68.3}
  yolov5s: {parameters: 7.02, gflops: 15.8, precision: 76.4, recall: 65.5, map50: 69.9}
  yolov7: {parameters: 37.22, gflops: 105.2, precision: 65.3, recall: 62.1, map50: 69.4}
  yolov7_tiny: {parameters: 6.03, gflops: 13.2, precision: 59.0, recall: 63.8, map50: 62.6}
  yolov8n: {parameters: 3.01, gflops: 8.1, precision: 61.9, recall: 66.5, map50: 68.3}
  dsl_yolo_d: {parameters: 2.71, gflops: 7.7, map50: 69.2}
  dsl_yolo_s: {parameters: 4.23, gflops: 10.5, map50: 70.0}
  dsl_yolo_l: {parameters: 3.28, gflops: 8.3, map50: 68.9}
  dsl_yolo_ds: {parameters: 3.94, gflops: 10.0, map50: 70.4}
  dsl_yolo_dl: {parameters: 2.94, gflops: 7.9, map50: 71.7}
  dsl_yolo_sl: {parameters: 4.51, gflops: 10.7, map50: 70.5}
  dsl_yolo: {parameters: 4.21, gflops: 10.3, precision: 70.5, recall: 67.8, map50: 72.5}
