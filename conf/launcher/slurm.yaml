# One SLURM job for each stage. Their sizes come from conf/resources.
name: slurm
