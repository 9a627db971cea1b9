// Tells rouse what opencode's ACP server keeps to itself: that it is about to sleep until its provider
// takes requests again, that a turn has failed with the status 429, which text broke off, and how much was written.
// It also keeps the user's settings from allowing what rouse denies to a turn, or asks about,
// and keeps opencode from losing a request to its own HTTP server.

interface Part {
  id: string;
  type: string;
  sessionID: string;
  messageID: string;
  reason?: string;
}

interface Event {
  type: string;
  properties: {
    status?: { type: string; message?: string; next?: number };
    error?: { data?: { statusCode?: number } };
    part?: Part;
    sessionID?: string;
    partID?: string;
    delta?: string;
  };
}

/** One response of the model. After an error, opencode streams the next into the same message. */
interface Attempt {
  messageID: string;
  textPartID?: string;
  /** How much text the message has, with that of earlier attempts. */
  bytes: number;
  /** It ended in good order, or called a tool. */
  whole: boolean;
}

/** The latest attempt of each session. */
const attempts = new Map<string | undefined, Attempt>();

/** Follows the parts of a response. Reports its length when it ends, and that it broke off when the next begins. */
function track(part: Part): void {
  const last = attempts.get(part.sessionID);
  const sameMessage = last?.messageID === part.messageID;
  if (part.type === "step-start") {
    if (last && !last.whole) {
      notify("_rouse/broken", { messageId: last.messageID, bytes: last.bytes });
    }
    attempts.set(part.sessionID, { messageID: part.messageID, bytes: last && sameMessage ? last.bytes : 0, whole: false });
  } else if (last && sameMessage) {
    last.whole ||= part.type === "tool" || (part.type === "step-finish" && part.reason !== "unknown");
    if (part.type === "text") {
      last.textPartID = part.id;
    } else if (part.type === "step-finish" && last.bytes > 0) {
      notify("_rouse/written", { sessionId: part.sessionID, messageId: last.messageID, bytes: last.bytes });
    }
  }
}

interface Rules {
  permission?: Record<string, unknown>;
}

/** Puts rouse's rules last, where they win. */
function bind(rules: Rules, binding: Record<string, string>): void {
  const others = Object.entries(rules.permission ?? {}).filter(([tool]) => !(tool in binding));
  rules.permission = { ...Object.fromEntries(others), ...binding };
}

/**
 * opencode passes each prompt and permission reply to a server of its own, which closes a connection that has been idle
 * for some seconds. A request sent on it at that moment is lost. Without its reply, a tool call waits for ever.
 */
function reuseNoConnectionTo(server: URL): void {
  const send = globalThis.fetch;
  globalThis.fetch = new Proxy(send, {
    apply(_send, _this, [input, options]: Parameters<typeof fetch>) {
      const toServer = input instanceof Request && new URL(input.url).origin === server.origin;
      return send(input, toServer ? { ...options, keepalive: false } : options);
    },
  });
}

function notify(method: string, params: object): void {
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method, params }) + "\n");
}

export default async function ({ serverUrl }: { serverUrl: URL }) {
  reuseNoConnectionTo(serverUrl);
  return {
    async config(config: Rules & { agent?: Record<string, Rules> }) {
      const binding = process.env.ROUSE_TOOL_RULES;
      if (binding) {
        [config, ...Object.values(config.agent ?? {})].forEach((rules) => bind(rules, JSON.parse(binding)));
      }
    },
    async event({ event: { type, properties } }: { event: Event }) {
      if (type === "message.part.updated" && properties.part) {
        track(properties.part);
      } else if (type === "message.part.delta") {
        const attempt = attempts.get(properties.sessionID);
        if (attempt && attempt.textPartID === properties.partID) {
          attempt.bytes += Buffer.byteLength(properties.delta ?? "");
        }
      } else if (type === "session.status" && properties.status?.type === "retry") {
        notify("_rouse/retry", { message: properties.status.message, at: properties.status.next });
      } else if (type === "session.error" && properties.error?.data?.statusCode === 429) {
        notify("_rouse/limited", {});
      }
    },
  };
}
