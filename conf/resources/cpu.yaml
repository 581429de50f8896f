# @package launcher
# What each job asks of SLURM. This group is read before the launcher, so that a site's file overrides it.
# cpus and memory_gb are for each rank.
nodes: 1
gpus: 0
cpus: 1
time: "04:00:00"
