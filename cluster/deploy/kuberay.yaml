# An example for KubeRay. It has NOT been run. docs/clusters.md gives the steps.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: mikiri
spec:
  rayVersion: "2.61.0"
  authOptions: {mode: token, secretName: mikiri}
  headGroupSpec:
    rayStartParams:
      resources: '"{\"learner\": 1}"'
    template:
      spec:
        securityContext: {fsGroup: 1000}
        containers:
          - name: head
            image: registry.example.com/mikiri
            env:
              - name: MIKIRI_REDIS
                valueFrom: {secretKeyRef: {name: mikiri, key: redis-url}}
            resources:
              limits: {cpu: 8, memory: 16Gi}
            volumeMounts:
              - {name: runs, mountPath: /runs}
        volumes:
          - name: runs
            persistentVolumeClaim: {claimName: mikiri-runs}
  workerGroupSpecs:
    - groupName: actors
      replicas: 4
      minReplicas: 0
      maxReplicas: 64
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: registry.example.com/mikiri
              resources:
                limits: {cpu: 2, memory: 4Gi}
