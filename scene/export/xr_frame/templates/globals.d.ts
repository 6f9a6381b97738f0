// The modules that an export writes beside these scripts, and the fields of our two components.

declare module "*/scene-data.js" {
  const data: import("../../templates/timeline.js").SceneData;
  export default data;
}
declare module "*/solid-data.js" {
  const data: Record<number, import("./scene/solids.js").SolidData>;
  export default data;
}
declare module "*/book-data.js" {
  const data: import("./scene/book.js").BookData | null;
  export default data;
}
declare module "*/floor-data.js" {
  const data: import("./scene/anchors.js").FloorData;
  export default data;
}
declare module "*/page-data.js" {
  const data: import("./screen/index.js").PageData;
  export default data;
}
declare module "*/settings.js" {
  const settings: { markerScale?: number, floorScale?: number, showOutline?: boolean, obeySilentSwitch?: boolean, turnSeconds?: number };
  export default settings;
}

declare namespace WechatMiniprogram.Component {
  interface InstanceProperties {
    scene?: import("XrFrame").Scene;
    stage?: import("./scene/stage.js").Stage;
    hasAssets?: boolean;
    timer: number;
  }
}
