// Each framework, mounted rightly or wrongly. The test copies this into an app that has them installed.

import "reflect-metadata";
import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { bodyParser } from "@koa/bodyparser";
import { Controller, Module, Post, Req, Res } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { FastifyAdapter } from "@nestjs/platform-fastify";
import { Elysia } from "elysia";
import express from "express";
import fastify from "fastify";
import rawBody from "fastify-raw-body";
import { Hono } from "hono";
import { cloneRawRequest } from "hono/request";
import Koa from "koa";
import { MemoryStore, Receiver } from "lacre";
import { webhooks } from "lacre/fastify";

async function nest(receiver, options, { setUp, adapter } = {}) {
  class Hooks {
    receive(request, response) {
      return receiver.node(request, response);
    }
  }
  class App {}
  // What TypeScript makes of the decorators.
  Req()(Hooks.prototype, "receive", 0);
  Res()(Hooks.prototype, "receive", 1);
  Reflect.decorate(
    [Post("hooks")],
    Hooks.prototype,
    "receive",
    Object.getOwnPropertyDescriptor(Hooks.prototype, "receive"),
  );
  Controller()(Hooks);
  Module({ controllers: [Hooks] })(App);
  const app = await NestFactory.create(App, ...(adapter ? [adapter] : []), { logger: false, ...options });
  setUp?.(app);
  const instance = (await app.init()).getHttpAdapter().getInstance();
  return adapter ? (await instance.ready()).routing : instance;
}

const koa = (...middleware) => middleware.reduce((app, each) => app.use(each), new Koa()).callback();
const served = (app) => getRequestListener(app.fetch);
const hono = (readFirst, mount) => served(new Hono().use((c, next) => readFirst(c).then(next)).post("/hooks", mount));
const logBody = ({ body }) => void body;
const elysia = (receiver, options) =>
  served(new Elysia().onAfterHandle(logBody).post("/hooks", ({ request }) => receiver.fetch(request), options));
const keepAs = (encoding) => ({
  verify: (request, _, bytes) => Object.assign(request, { rawBody: bytes.toString(encoding) }),
});
const raw = express.raw({ type: "*/*" });

async function withRawBody(mount, options) {
  const app = fastify();
  await app.register(rawBody, options);
  mount(app);
  return (await app.ready()).routing;
}

const APPS = {
  "express, raw after json": (receiver) => express().use(express.json()).post("/hooks", raw, receiver.node),
  "express, raw before json": (receiver) =>
    express().use("/hooks", raw).use(express.json()).post("/hooks", receiver.node),
  "express, rawBody as text": (receiver) =>
    express()
      .use(express.json(keepAs("utf8")))
      .post("/hooks", receiver.node),
  "express, rawBody as Latin-1": (receiver) =>
    express()
      .use(express.json(keepAs("latin1")))
      .post("/hooks", receiver.node),
  "fastify-raw-body": (receiver) => withRawBody((app) => app.register(webhooks, { receiver, path: "/hooks" })),
  "fastify-raw-body, first and as bytes": (receiver) =>
    withRawBody((app) => app.register(webhooks, { receiver, path: "/hooks" }), { runFirst: true, encoding: false }),
  nest: (receiver) => nest(receiver),
  "nest, rawBody": (receiver) => nest(receiver, { rawBody: true }),
  "nest, rawBody and json()": (receiver) =>
    nest(receiver, { rawBody: true }, { setUp: (app) => app.use(express.json({ limit: "5mb" })) }),
  "nest, rawBody and useBodyParser": (receiver) =>
    nest(receiver, { rawBody: true }, { setUp: (app) => app.useBodyParser("json", { limit: "5mb" }) }),
  "nest on fastify": (receiver) => nest(receiver, {}, { adapter: new FastifyAdapter() }),
  "nest on fastify, rawBody": (receiver) => nest(receiver, { rawBody: true }, { adapter: new FastifyAdapter() }),
  koa: (receiver) => koa((ctx) => receiver.node(ctx.request, ctx.res)),
  "koa, parser and ctx.req": (receiver) => koa(bodyParser(), (ctx) => receiver.node(ctx.req, ctx.res)),
  "koa, parser and ctx.request": (receiver) => koa(bodyParser(), (ctx) => receiver.node(ctx.request, ctx.res)),
  hono: (receiver) =>
    hono(
      async () => {},
      (c) => receiver.fetch(c.req.raw),
    ),
  "hono, json()": (receiver) =>
    hono(
      (c) => c.req.json(),
      (c) => receiver.fetch(c.req.raw),
    ),
  "hono, json() of a clone": (receiver) =>
    hono(
      (c) => c.req.raw.clone().json(),
      (c) => receiver.fetch(c.req.raw),
    ),
  "hono, json() and cloneRawRequest": (receiver) =>
    hono(
      (c) => c.req.json(),
      async (c) => receiver.fetch(await cloneRawRequest(c.req)),
    ),
  elysia: (receiver) => elysia(receiver),
  "elysia, parse none": (receiver) => elysia(receiver, { parse: "none" }),
};

const urls = {};
for (const [name, mount] of Object.entries(APPS)) {
  const onError = (error) => console.error(`${name}: ${error.message}`);
  const receiver = new Receiver({ secret: process.env.WEBHOOK_SECRET, store: new MemoryStore(), onError });
  const server = createServer(await mount(receiver.on("*", () => {}))).listen(0, "127.0.0.1");
  await once(server, "listening");
  urls[name] = `http://127.0.0.1:${server.address().port}/hooks`;
}
console.log(JSON.stringify(urls));
