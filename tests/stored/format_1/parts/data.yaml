names: [scratch, pit, stain]
