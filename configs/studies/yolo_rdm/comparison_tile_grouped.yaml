title: YOLO-RDM and its baselines on Magnetic Tile, with each tile on one side of the split
notes:
  - RetinaNet and SSD start from scratch here, and from pretrained weights in the paper.
  - YOLOv6s is MMYOLO's, which is larger than the paper's.
seeds: [42, 35, 41]
reference: YOLO-RDM
models:
  - {name: YOLOv5s (anchor-free), model: yolov5su}
  - {name: YOLOv6s, model: yolov6s}
  - {name: YOLOv8s, model: yolov8s}
  - {name: YOLOv9s, model: yolov9s}
  - {name: YOLOv10s, model: yolov10s}
  - {name: RetinaNet, model: retinanet}
  - {name: SSD, model: ssd}
  - {name: YOLOv8n (light head), model: yolo_rdm_baseline}
  - {name: YOLO-RDM, model: yolo_rdm}
datasets:
  - name: Magnetic Tile, grouped
    path: magnetic-tile
    protocol: yolo_rdm_magnetic_tile
    published: yolo_rdm_magnetic_tile
    groups_if_present: magnetic-tile-groups.csv
    augment: {total: 1820, order: after_split}
