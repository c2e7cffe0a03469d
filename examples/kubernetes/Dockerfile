# An image with nothing but heapcensus and a shell. Build it beside an unpacked tarball, and push it to your registry:
#   mkdir heapcensus && tar -xzf heapcensus-*-linux-x86_64.tar.gz -C heapcensus --strip-components 1
#   docker build -t registry.example.org/heapcensus:0.4.0 .
FROM busybox:1.37
COPY heapcensus/bin /opt/heapcensus/bin
COPY heapcensus/lib/*.so /opt/heapcensus/lib/
ENV PATH=/opt/heapcensus/bin:$PATH
# runAsNonRoot can check only a number. A pod's runAsUser takes its place.
USER 65534:65534
