using Godot;

// A scripted keyboard.
public static class Keys
{
    public static void Hold(Key key, bool isDown)
    {
        if (Input.IsKeyPressed(key) != isDown)
        {
            Input.ParseInputEvent(new InputEventKey { Keycode = key, Pressed = isDown });
        }
    }
}
