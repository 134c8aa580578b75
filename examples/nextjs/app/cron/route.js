import { receiver } from "../../lib/receiver.js";

export async function GET(request) {
  const secret = process.env.CRON_SECRET;
  if (!secret || request.headers.get("authorization") !== `Bearer ${secret}`)
    return new Response(null, { status: 401 });
  return Response.json(await receiver.drain({ seconds: 25 }));
}
