"""What the tests share: a scripted model, a throwaway home, real agents and a terminal."""
