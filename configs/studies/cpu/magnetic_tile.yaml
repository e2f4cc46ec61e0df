title: YOLO-RDM and its baseline on Magnetic Tile, at a size for two cores
notes:
  - The grouped split keeps the good parts. The paper's order has only defective images, as many as the paper.
size: 160
batch: 8
seeds: [0]
cfg_options:
  preprocessing.brightness: {mean: 128, std: 48, max_gain: 4}
models:
  - {name: YOLOv8n (light head), model: yolo_rdm_baseline}
  - {name: YOLO-RDM, model: yolo_rdm}
datasets:
  - name: Magnetic Tile, grouped
    path: magnetic-tile
    groups_if_present: magnetic-tile-groups.csv
    published: yolo_rdm_magnetic_tile
    fractions: [0.8, 0, 0.2]
    epochs: 18
  - name: Magnetic Tile, paper's order
    path: magnetic-tile
    augment: {total: 1820, order: before_split, drop_good: true}
    published: yolo_rdm_magnetic_tile
    fractions: [0.8, 0, 0.2]
    epochs: 10
