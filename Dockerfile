# Not built or run by the project's tests. See "Docker" in docs/service.md.
FROM node:24-bookworm-slim AS build
WORKDIR /opt/glovebox
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.mjs && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# Programs need bubblewrap and python3. Add the packages that your guests should have.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates g++ python3 \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/glovebox
COPY --from=build /opt/glovebox/package.json ./
COPY --from=build /opt/glovebox/node_modules node_modules
COPY --from=build /opt/glovebox/dist dist
# So that a config in any folder can import 'glovebox'.
RUN mkdir /node_modules && ln -s /opt/glovebox /node_modules/glovebox
USER node
EXPOSE 8080
ENTRYPOINT ["node", "/opt/glovebox/dist/cli/main.js"]
CMD ["serve", "--host", "0.0.0.0", "--config", "/etc/glovebox/config.mjs"]
