# Loads heapcensus into an application whose image stays as it is.
# For an Alpine image, write libheapcensus-musl.so below.
apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  volumes:
    - name: heapcensus
      emptyDir: {}
  initContainers:
    - name: heapcensus
      image: registry.example.org/heapcensus:0.4.0
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      command: [sh, -c, "cp -r /opt/heapcensus/* /heapcensus"]
      volumeMounts:
        - {name: heapcensus, mountPath: /heapcensus}
  containers:
    - name: app
      image: shop
      env:
        - name: JAVA_TOOL_OPTIONS
          value: "-agentpath:/heapcensus/lib/libheapcensus.so=threshold=85%,container=90%,then=exit"
      volumeMounts:
        - {name: heapcensus, mountPath: /heapcensus}
