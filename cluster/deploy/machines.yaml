# A Ray cluster on machines of your own. docs/clusters.md gives the steps.
# Change the addresses, the user and the key. Each machine needs sshd, rsync, python3-venv and the
# same version of Python, down to the patch number.
cluster_name: mikiri

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: mikiri
  ssh_private_key: ~/.ssh/id_ed25519

file_mounts:
  ~/mikiri-source: .
  ~/.ray/auth_token: ~/.ray/auth_token
rsync_exclude: [.git, .venv, runs, recordings]

setup_commands:
  - test -d ~/mikiri-venv || python3 -m venv ~/mikiri-venv
  - cd ~/mikiri-source && ~/mikiri-venv/bin/pip install --quiet --constraint constraints.txt '.[cluster]'
  # Ray runs every command, `ray submit`'s too, in a shell that reads ~/.bashrc.
  - >-
    grep -q mikiri-venv ~/.bashrc || echo 'export PATH=~/mikiri-venv/bin:$PATH RAY_AUTH_MODE=token
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 RAY_worker_niceness=0' >> ~/.bashrc

head_start_ray_commands:
  - ray stop
  # With the local provider, Ray's second autoscaler never starts a worker.
  - >-
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
