@tool
extends Resource
## What the editor gets when it loads a `.replay` or a `.ghost` file. It holds only the path.
