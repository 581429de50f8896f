# wandb sends the config, metrics and sample completions as they come.
mode: online
project: diagramnet
entity: null
upload_diagrams: false
