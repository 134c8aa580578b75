// The whole event on the JVM, on the same generated events as the other hosts.

import { onJvm } from "./hosts.js";

console.log(JSON.stringify(onJvm("java", "JvmEvents.java")));
