import { randomBytes } from "node:crypto";

/** Keystone's IDs have no dashes. */
export const hexID = () => randomBytes(16).toString("hex");

export const DOMAIN = { id: "default", name: "Default" };

interface Project {
  readonly id: string;
  readonly name: string;
}

export interface User {
  readonly id: string;
  readonly name: string;
  password: string;
  /** The only one in which the user has a role. */
  readonly project: Project;
}

export interface Token {
  readonly user: User;
  readonly project: Project | undefined;
  readonly methods: readonly string[];
  readonly issuedAt: number;
  readonly expiresAt: number;
  /** What the manner of login adds to the token's document. */
  readonly extras?: object | undefined;
}

const createUser = (name: string): User => ({
  id: hexID(),
  name,
  password: `${name}-password`,
  project: { id: hexID(), name },
});

export class Identities {
  readonly demo = createUser("demo");
  readonly other = createUser("other");
  readonly users = [this.demo, this.other];
  readonly credential = { id: hexID(), name: "demo-credential", secret: hexID(), user: this.demo };
  /** Lets `other` act in the project of `demo`. */
  readonly trust = { id: hexID(), trustor: this.demo, trustee: this.other };
  readonly tokens = new Map<string, Token>();

  /** As in Keystone, this ends the user's tokens. */
  setPassword(user: User, password: string): void {
    user.password = password;
    for (const [value, token] of this.tokens) if (token.user === user) this.tokens.delete(value);
  }
}
