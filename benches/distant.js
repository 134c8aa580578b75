// Stands in for a network: holds each of PostgreSQL's answers for a millisecond. Prints its URL, and ends with its input.

import { connect, createServer } from "node:net";

const url = new URL(process.env.TEST_POSTGRES_URL);
const database = { host: url.hostname, port: url.port, noDelay: true };

const server = createServer({ noDelay: true }, (client) => {
  client.pipe(connect(database)).on("data", (bytes) => setTimeout(() => client.write(bytes), 1));
});
server.listen(0, "127.0.0.1", () => console.log(Object.assign(url, { port: server.address().port }).href));
process.stdin.on("end", process.exit).resume();
