title: YOLO-RDM's batch sizes and seeds on Magnetic Tile, with each tile on one side of the split
notes:
  - The paper has five of these nine runs. The table of every run gives its figures.
  - An update always sums 64 images, so the batch changes only what BatchNorm sees at once.
seeds: [35, 41, 42]
reference: Batch 16
models:
  - {name: Batch 8, model: yolo_rdm, batch: 8}
  - {name: Batch 16, model: yolo_rdm, batch: 16}
  - {name: Batch 32, model: yolo_rdm, batch: 32}
datasets:
  - name: Magnetic Tile, grouped
    path: magnetic-tile
    protocol: yolo_rdm_magnetic_tile
    published: yolo_rdm_batches
    groups_if_present: magnetic-tile-groups.csv
    augment: {total: 1820, order: after_split}
