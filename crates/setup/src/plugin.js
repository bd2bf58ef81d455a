// Written by `conduct init`, which rewrites it. `conduct init --remove` takes it away.
import { spawn } from "node:child_process";

const PROGRAM = "conduct";

/** @typedef {{ type: string, properties: { sessionID?: string } }} BusEvent */

/**
 * Has conduct store what is new in a conversation when a turn starts and ends.
 * @param {{ directory: string }} project
 */
export const Conduct = async ({ directory }) => {
  /** @type {Promise<unknown>} */
  let running = Promise.resolve();

  /**
   * @param {string} event
   * @param {string | undefined} session
   */
  const hook = (event, session) => {
    const ended = new Promise((end) => {
      const child = spawn(PROGRAM, ["hook", "opencode"], { stdio: ["pipe", "ignore", "ignore"] });
      child.on("error", end).on("exit", end);
      child.stdin.on("error", end);
      child.stdin.end(JSON.stringify({ hook_event_name: event, session_id: session, cwd: directory }));
    });
    running = Promise.allSettled([running, ended]);
    return running;
  };

  return {
    /** @param {{ sessionID: string }} message */
    "chat.message": async ({ sessionID }) => {
      await hook("chat.message", sessionID);
    },
    /** @param {{ event: BusEvent }} input */
    event: async ({ event }) => {
      if (event.type === "session.idle") {
        await hook(event.type, event.properties.sessionID);
      }
    },
    // opencode does not wait for `event` before it exits.
    dispose: async () => {
      await running;
    },
  };
};
