# How every model is trained and run, unless its own config says otherwise.
default_scope = "mmdefect"
