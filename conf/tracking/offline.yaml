# wandb writes under run.dir and sends nothing; `wandb sync` uploads a run later.
mode: offline
project: diagramnet
entity: null
upload_diagrams: false
