/** A configuration as a caller may give it: every setting optional, at every depth. */
export type ConfigInput<Config> = Config extends readonly unknown[]
  ? Readonly<Config>
  : Config extends object
    ? { readonly [Key in keyof Config]?: ConfigInput<Config[Key]> | undefined }
    : Config;
