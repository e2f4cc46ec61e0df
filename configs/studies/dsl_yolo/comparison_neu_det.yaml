title: DSL-YOLO and its baselines on NEU-DET
seeds: [0, 1, 2]
reference: DSL-YOLO
models:
  - {name: YOLOv3, model: yolov3}
  - {name: YOLOv5n, model: yolov5n}
  - {name: YOLOv5s, model: yolov5s}
  - {name: YOLOv7, model: yolov7}
  - {name: YOLOv7-tiny, model: yolov7_tiny}
  - {name: YOLOv8n, model: yolov8n}
  - {name: DSL-YOLO, model: dsl_yolo}
datasets:
  - name: NEU-DET
    path: neu-det
    protocol: dsl_yolo_neu_det
    published: dsl_yolo_neu_det
