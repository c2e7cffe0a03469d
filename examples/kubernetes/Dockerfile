# An image with nothing but heapcensus and a shell. Build it beside an unpacked tarball:
#   mkdir heapcensus && tar -xzf heapcensus-*-linux-x86_64.tar.gz -C heapcensus --strip-components 1
#   docker build -t heapcensus .
FROM busybox
COPY heapcensus/bin /opt/heapcensus/bin
COPY heapcensus/lib/*.so /opt/heapcensus/lib/
ENV PATH=/opt/heapcensus/bin:$PATH
