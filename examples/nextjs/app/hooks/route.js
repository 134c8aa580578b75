import { after } from "next/server";
import { receiver } from "../../lib/receiver.js";

export async function POST(request) {
  const response = await receiver.fetch(request);
  if (response.headers.get("lacre-outcome") === "queued") after(() => receiver.drain({ seconds: 25 }));
  return response;
}
