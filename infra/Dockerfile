FROM node:26-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm ci --omit=dev --workspaces=false --ignore-scripts

FROM node:26-slim
# Here a workspace's actions find "stepwell/sdk" without installing it.
COPY --from=build /source/package.json /source/LICENSE /node_modules/stepwell/
COPY --from=build /source/node_modules /node_modules/stepwell/node_modules
COPY --from=build /source/dist /node_modules/stepwell/dist
RUN ln -s /node_modules/stepwell/dist/stepwell.js /usr/local/bin/stepwell \
  && install -d -o node -g node /workspace
ENV STEPWELL_HOST=0.0.0.0 STEPWELL_PORT=7420 STEPWELL_RELOAD=false
USER 1000:1000
WORKDIR /workspace
EXPOSE 7420
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.STEPWELL_PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["stepwell"]
CMD ["serve"]
